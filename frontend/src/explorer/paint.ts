// From a number for each state to its colour, and to the legend that explains it.
import { aroundZero, type Classes, classify, classOf, type Method } from "../shared/classes";
import { formatCompact, formatFor } from "../shared/format";
import { blend, categoryColor, channels, NO_VALUE, type Ramp, rampColors } from "../shared/ramps";

export interface Layer {
  title: string;
  /** NaN where a state has none. */
  values: Float32Array;
  /** What having none means. */
  missing: string;
  categories?: string[] | null;
  /** For differences: what the low and the high side mean, and their colours if they have their own. */
  sides?: { low: string; high: string; colours?: [string, string] };
}

export interface Styling {
  classing: Method | "own";
  count: number;
  breaks: number[];
  ramp: Ramp | "own";
  hue: string;
  diverging: Ramp;
}

export interface Paint {
  layer: Layer;
  breaks: number[];
  /** Top first. */
  legend: { color: string; label: string }[];
  hasMissing: boolean;
  /** For each state, red, green, blue, and its weight from 1 to 255, or 0 where it has no value. */
  pixels: Uint8Array;
  colourOf(state: number): string;
  /** From 0 to 1. */
  weightOf(state: number): number;
  describe(state: number): string;
}

const SAMPLE = 4000;
const PALE = "#f1efec";
const OTHER = "#7d8790";

export const parseBreaks = (text: string) =>
  [
    ...new Set(
      text
        .replaceAll("−", "-")
        .match(/-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?/gi)
        ?.map(Number),
    ),
  ]
    .sort((a, b) => a - b)
    .slice(0, 20);

/** The values that classes are found among: all of a few, and of many an even sample with the extremes. */
function sampled(values: Float32Array) {
  const known = new Float32Array(values.length);
  let [size, min, max, whole] = [0, Infinity, -Infinity, true];
  for (let at = 0; at < values.length; at++) {
    const value = values[at]!;
    if (!Number.isFinite(value)) continue;
    known[size++] = value;
    if (value < min) min = value;
    if (value > max) max = value;
    if (value !== Math.floor(value)) whole = false;
  }
  const length = Math.min(size, SAMPLE);
  const sample = Array.from({ length }, (_, at) => known[Math.floor((at * size) / length)]!);
  if (size > length) sample.push(min, max);
  return { sample, whole, size, min, max };
}

/** Breaks with two digits, where that moves none of them far. */
function tidied(classes: Classes): Classes {
  const { breaks, min, max } = classes;
  const gaps = [...breaks, max].map((cut, at) => cut - (breaks[at - 1] ?? min));
  const round = breaks.map((cut) => Number(cut.toPrecision(2)));
  const isNear = round.every(
    (cut, at) => Math.abs(cut - breaks[at]!) <= Math.min(gaps[at]!, gaps[at + 1]!) / 5,
  );
  return isNear ? { ...classes, breaks: round } : classes;
}

function classesOf(layer: Layer, sample: number[], { classing, count, breaks }: Styling): Classes {
  const isOwn = classing === "own" && breaks.length > 0;
  let method = classing === "own" ? "log" : classing;
  if (layer.sides) {
    // Differences next to nothing would otherwise take most of the logarithmic steps.
    const floor = method === "log" ? Math.max(...sample.map(Math.abs), 0) / 100 : 0;
    const classes = tidied(
      aroundZero([...sample.filter((each) => Math.abs(each) >= floor), floor], method, count),
    );
    const cuts = isOwn ? parseBreaks(String(breaks.map(Math.abs))).filter(Boolean) : null;
    return cuts ? { ...classes, breaks: [...cuts.map((cut) => -cut).reverse(), ...cuts] } : classes;
  }
  if (method === "log" && sample.some((each) => each < 0)) method = "quantile";
  const classes = tidied(classify(sample, method, count));
  return isOwn
    ? { ...classes, breaks: breaks.filter((cut) => cut > classes.min && cut <= classes.max) }
    : classes;
}

function coloursOf({ sides }: Layer, count: number, { ramp, hue, diverging }: Styling): string[] {
  const shares = Array.from({ length: count }, (_, at) => (count > 1 ? at / (count - 1) : 0.5));
  if (sides?.colours) {
    return shares.map((share) => blend(PALE, sides.colours![Number(share > 0.5)]!, Math.abs(2 * share - 1)));
  }
  if (sides) return rampColors(diverging, count);
  if (ramp !== "own") return rampColors(ramp, count);
  return shares.map((share) =>
    blend("#ffffff", /^#[0-9a-f]{6}$/i.test(hue) ? hue : "#000000", 0.2 + 0.8 * share),
  );
}

function rangeLabels({ breaks, min, max }: Classes, whole: boolean, isOpen: boolean): string[] {
  const format = formatFor([min, ...breaks, max]);
  return [min, ...breaks].map((start, at) => {
    const cut = breaks[at];
    if (isOpen && breaks.length && (!at || cut === undefined)) {
      return at ? `${format(start)} or more` : `${format(cut!)} or less`;
    }
    const [low, high] = [format(start), format(cut === undefined ? max : cut - Number(whole))];
    return low === high ? low : `${low} to ${high}`;
  });
}

/** With `among`, the classes are made for those states alone. */
export function painted(layer: Layer, styling: Styling, among?: number[] | null): Paint {
  const { values, categories, sides } = layer;
  const { sample, whole, size, min, max } = sampled(
    among ? Float32Array.from(among, (at) => values[at]!) : values,
  );
  const names = categories && [...categories, ...(values.includes(categories.length) ? ["other"] : [])];
  const classes = names
    ? { breaks: names.map((_, at) => at + 1).slice(0, -1), min, max }
    : classesOf(layer, sample, styling);
  const { breaks } = classes;
  const colours = names
    ? names.map((_, at) => (at < categories.length ? categoryColor(at) : OTHER))
    : coloursOf(layer, breaks.length + 1, styling);
  const labels = names ?? rangeLabels(classes, whole && !sides, !!sides);
  const legend = size ? colours.map((color, at) => ({ color, label: labels[at]! })) : [];
  if (!names) legend.reverse();

  const classAt = (value: number) => {
    const found = classOf(value, classes);
    // A difference on a break is in the outer class, on either side of zero.
    return sides && value < 0 && value === breaks[found - 1] ? found - 1 : found;
  };
  const packed = colours.map((colour) =>
    channels(colour).reduce((sum, each, at) => sum | (each << (8 * at)), 0),
  );
  const words = new Uint32Array(values.length);
  const base = !sides && min < 0 ? min : 0;
  const largest = Math.max(Math.abs(min - base), Math.abs(max - base)) || 1;
  for (let at = 0; at < values.length; at++) {
    const value = values[at]!;
    if (!Number.isFinite(value)) continue;
    const weight = names ? 0.3 : Math.min(Math.sqrt(Math.abs(value - base) / largest), 1);
    words[at] = packed[classAt(value)]! | ((1 + 254 * weight) << 24);
  }
  const pixels = new Uint8Array(words.buffer);
  const has = (state: number) => Number.isFinite(values[state]);
  return {
    layer,
    breaks,
    legend,
    hasMissing: size < (among ?? values).length,
    pixels,
    colourOf: (state) => (has(state) ? colours[classAt(values[state]!)]! : NO_VALUE),
    weightOf: (state) => (pixels[4 * state + 3] ?? 0) / 255,
    describe: (state) =>
      has(state) ? (names?.[values[state]!] ?? formatCompact(values[state])) : layer.missing,
  };
}
