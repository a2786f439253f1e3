// Colours that readers with any common colour blindness can put in order.
// Viridis, magma and cividis are Matplotlib's (CC0); the others follow Cynthia Brewer's ColorBrewer.
import { type Classes, classOf } from "./classes";

/** From low to high. The sequential ones darken, so that high values stand out on a pale map. */
const STOPS = {
  viridis: "fde725 addc30 5ec962 28ae80 21918c 2c728e 3b528b 472d7b 440154",
  magma: "fde2a3 feb078 f8765c de4968 b73779 8c2981 641a80 3b0f70 140e36",
  cividis: "fee838 ddc858 bcae6c 9b9476 7d7c78 61656f 434e6c 1a386f 00224e",
  blues: "c6dbef 9ecae1 6baed6 4292c6 2171b5 08519c 08306b",
  oranges: "fdd0a2 fdae6b fd8d3c f16913 d94801 a63603 7f2704",
  "blue-red": "2166ac 67a9cf d1e5f0 f1efec fddbc7 ef8a62 b2182b",
  "purple-orange": "542788 998ec3 d8daeb f1efec fee0b6 f1a340 b35806",
};
export type Ramp = keyof typeof STOPS;

export const SEQUENTIAL = ["viridis", "magma", "cividis", "blues", "oranges"] as const satisfies Ramp[];
export const DIVERGING = ["blue-red", "purple-orange"] as const satisfies Ramp[];
export const ACCENT = "#0b6a73";
export const NO_VALUE = "#c3c9cf";

/** For kinds that have no order: Okabe and Ito's colours, then Paul Tol's. */
const CATEGORIES = "0072b2 d55e00 009e73 cc79a7 e69f00 56b4e9 332288 882255 999933 44aa99 661100 555555"
  .split(" ")
  .map((hex) => `#${hex}`);
export const categoryColor = (index: number) => CATEGORIES[index % CATEGORIES.length]!;

/** Red, green and blue of "#rrggbb". */
export const channels = (color: string) =>
  [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));

export function blend(from: string, to: string, share: number): string {
  const ends = channels(to);
  const mixed = channels(from).map((low, at) => Math.round(low + (ends[at]! - low) * share));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/** The colour at a share of the ramp, from 0 to 1. */
export function rampColor(ramp: Ramp, share: number): string {
  const stops = STOPS[ramp].split(" ");
  const position = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  return blend(`#${stops[Math.floor(position)]}`, `#${stops[Math.ceil(position)]}`, position % 1);
}

export function rampColors(ramp: Ramp, count: number): string[] {
  return Array.from({ length: count }, (_, index) => rampColor(ramp, count > 1 ? index / (count - 1) : 0.5));
}

/** Black or white, whichever reads better on this colour. */
export function inkOn(color: string): string {
  const [red, green, blue] = channels(color).map((value) => (value / 255) ** 2.2);
  return 0.2126 * red! + 0.7152 * green! + 0.0722 * blue! > 0.2 ? "#101820" : "#ffffff";
}

export interface Scale extends Classes {
  colors: string[];
}

export function colorScale(classes: Classes, ramp: Ramp): Scale {
  return { ...classes, colors: rampColors(ramp, classes.breaks.length + 1) };
}

export function colorOf(value: number | null | undefined, scale: Scale): string {
  return value == null || Number.isNaN(value) ? NO_VALUE : scale.colors[classOf(value, scale)]!;
}
