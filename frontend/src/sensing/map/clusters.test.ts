import { expect, test } from "vitest";
import type { Cell } from "../readings";
import { cluster } from "./clusters";

// At zoom 0 the equator's 360 degrees are 512 pixels.
const cell = (pixel: number, count: number, mean: number | null): Cell => {
  const lon = (pixel * 360) / 512;
  return { x: 0, y: 0, lon, lat: 0, count, mean, min: mean, max: mean, bounds: [lon - 1, -1, lon + 1, 1] };
};

test("near cells merge around the fullest, with their mean weighted by points", () => {
  const [light, heavy, far] = [cell(0, 1, 80), cell(40, 3, 40), cell(100, 2, 10)];
  expect(cluster([light, heavy, far], 0, 50)).toEqual([
    { ...heavy, count: 4, mean: 50, min: 40, max: 80, bounds: [-1, -1, heavy.bounds[2], 1] },
    far,
  ]);
  expect(cluster([light, heavy, far], 1, 50)).toHaveLength(3);
});

test("decibels merge by their energy", () => {
  expect(cluster([cell(0, 1, 50), cell(1, 1, 70)], 0, 50, "dB(A)")[0]!.mean).toBeCloseTo(67.03, 2);
});

test("cells without a channel keep no mean", () => {
  expect(cluster([cell(0, 1, null), cell(1, 1, null)], 0, 50)).toMatchObject([{ count: 2, mean: null }]);
});
