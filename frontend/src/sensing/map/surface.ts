// A channel's values between the measured cells, for the heat map.
import type { Bounds } from "../../shared/map/view";
import type { Cell } from "../readings";
import { averaging } from "./clusters";

/** Pixels along a cell's side. */
const DETAIL = 4;
/** The bell curve's standard deviation, and where it is cut off, in cells. */
const SPREAD = 0.8;
const REACH = 2;

export interface Surface {
  width: number;
  height: number;
  bounds: Bounds;
  /** Row by row from the north-west. NaN is far from any measurement. */
  values: Float64Array;
  /** 1 in the middle of a measured cell, and less with the distance from all. */
  nearness: Float64Array;
}

/** Each pixel is the mean of the cells around it. Their counts do not weigh, or a fixed sensor would colour its street. */
export function surface(cells: Cell[], level: number, unit: string | null): Surface {
  const [toSum, fromSum] = averaging(unit);
  const range = (axis: "x" | "y") =>
    cells.reduce<[number, number]>(
      ([low, high], cell) => [Math.min(low, cell[axis] - REACH), Math.max(high, cell[axis] + 1 + REACH)],
      [Infinity, -Infinity],
    );
  const [[left, right], [top, bottom]] = [range("x"), range("y")];
  const [width, height] = [(right - left) * DETAIL, (bottom - top) * DETAIL];
  const [sums, nearness] = [new Float64Array(width * height), new Float64Array(width * height)];
  const bell = Array.from({ length: (2 * REACH + 1) * DETAIL }, (_, at) =>
    Math.exp(-((((at + 0.5) / DETAIL - REACH - 0.5) / SPREAD) ** 2) / 2),
  );
  for (const { x, y, mean } of cells) {
    const value = toSum(mean!);
    for (let row = 0; row < bell.length; row++) {
      const start = ((y - top - REACH) * DETAIL + row) * width + (x - left - REACH) * DETAIL;
      for (let column = 0; column < bell.length; column++) {
        const weight = bell[row]! * bell[column]!;
        sums[start + column]! += weight * value;
        nearness[start + column]! += weight;
      }
    }
  }
  const lon = (x: number) => (360 * x) / 2 ** level - 180;
  const lat = (y: number) => (Math.atan(Math.sinh(Math.PI * (1 - (2 * y) / 2 ** level))) * 180) / Math.PI;
  const values = sums.map((sum, at) => fromSum(sum / nearness[at]!));
  return { width, height, bounds: [lon(left), lat(bottom), lon(right), lat(top)], values, nearness };
}
