import { expect, test } from "vitest";
import type { Cell } from "../readings";
import { surface } from "./surface";

const cell = (x: number, mean: number, count = 1) => ({ x, y: 512, mean, count }) as Cell;
const middleRow = ({ values, width, height }: ReturnType<typeof surface>) => [
  ...values.slice((height / 2) * width, (height / 2 + 1) * width),
];

test("a place shows its value, however often it was measured", () => {
  const found = surface([cell(500, 40, 9000), cell(520, 80)], 10, "dB");
  const shown = middleRow(found).map((value) => value.toFixed(6));
  expect([...new Set(shown)]).toEqual(["40.000000", "NaN", "80.000000"]);
  const [west, south, east, north] = found.bounds;
  expect([west, east]).toEqual([-14 * (360 / 1024), 11 * (360 / 1024)]);
  expect([south, north].map((lat) => Math.round(lat / (360 / 1024)))).toEqual([-3, 2]);
});

test("neighbours blend, and decibels do so by their energy", () => {
  const between = (unit: string) => {
    const row = middleRow(surface([cell(500, 40, 9000), cell(501, 80)], 10, unit));
    return (row[row.length / 2 - 1]! + row[row.length / 2]!) / 2;
  };
  expect(between("ppm")).toBeCloseTo(60);
  expect(between("dB")).toBeCloseTo(77, 1);
});
