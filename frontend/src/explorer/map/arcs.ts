// Lines that tell their direction: they bend to the right, and carry an arrowhead.
import { mercatorY } from "../shapes";

export type Position = [number, number];
const PIECES = 20;
const BEND = 0.16;

const latitude = (y: number) => (Math.atan(Math.sinh(-2 * Math.PI * y)) * 180) / Math.PI;

export function arc(from: Position, to: Position, properties: object): GeoJSON.Feature {
  const [x, y] = [from[0] / 360, mercatorY(from[1])];
  const [across, down] = [to[0] / 360 - x, mercatorY(to[1]) - y];
  const coordinates = Array.from({ length: PIECES + 1 }, (_, piece) => {
    const along = piece / PIECES;
    const aside = 2 * BEND * along * (1 - along);
    return [360 * (x + along * across - aside * down), latitude(y + along * down + aside * across)];
  });
  return { type: "Feature", geometry: { type: "LineString", coordinates }, properties };
}

/** An arrowhead that points east, to be laid along a line. */
export function arrowhead(): ImageData {
  const pen = new OffscreenCanvas(24, 24).getContext("2d")!;
  pen.fill(new Path2D("M3 3L22 12L3 21L7 12Z"));
  return pen.getImageData(0, 0, 24, 24);
}
