import { expect, test } from "vitest";
import type { Bounds } from "../../shared/map/view";
import { bulkOf } from "./bulk";

const cell = (lon: number, lat: number, count: number) => ({
  count,
  bounds: [lon, lat, lon + 0.01, lat + 0.01] as Bounds,
});
const town = Array.from({ length: 25 }, (_, index) =>
  cell(9 + (index % 5) / 100, 49 + Math.floor(index / 5) / 100, 100),
);

test("a stray fix is left out, and the edge of town is not", () => {
  const edge = cell(9.07, 49, 1);
  expect(bulkOf([cell(0, 0, 30), ...town, edge])).toEqual([...town, edge]);
});

test("two towns both stay, and so does a town beside a busy sensor", () => {
  expect(bulkOf([...town, cell(2, 48, 2000)])).toHaveLength(26);
  expect(bulkOf([...town, cell(9.02, 49.02, 1e6)])).toHaveLength(26);
  expect(bulkOf([])).toEqual([]);
});
