import { expect, test } from "vitest";
import { Shapes } from "./shapes";

const square = (low: number, high: number) => [low, low, high, low, high, high, low, high, low, low];

function packed(centres: number[], rings: number[][], owners: number[]): ArrayBuffer {
  const ends = rings.map((_, at) => rings.slice(0, at + 1).flat().length / 2);
  const parts = [
    Float64Array.of(179, 50),
    Int32Array.of(centres.length / 2, rings.length, ends.at(-1) ?? 0),
    Float32Array.from(centres),
    Int32Array.from(ends),
    Int32Array.from(owners),
    Float32Array.from(rings.flat()),
  ];
  return Uint8Array.from(parts.flatMap((part) => [...new Uint8Array(part.buffer)])).buffer;
}

test("a place is found in its area, through holes, dents and the date line", () => {
  const dented = [4, 0, 6, 1, 4, 2, 5, 1, 4, 0];
  const centres = [0.5, 0.5, 1.5, 1.5, Number.NaN, Number.NaN, 5.5, 1];
  const shapes = new Shapes(
    packed(centres, [square(0, 3), square(1, 2), square(1.2, 1.8), dented], [0, -1, 1, 3]),
  );
  const at = (lon: number, lat: number) => shapes.areaAt(shapes.offset(lon, lat));
  expect([at(179.5, 50.5), at(-178.5, 52.5), at(-179.5, 51.5), at(180.1, 51.1), at(170, 50)]).toEqual([
    0, 0, 1, -1, -1,
  ]);
  expect([at(184.5, 51), at(183.5, 51)]).toEqual([3, -1]);
  expect([shapes.place(1), shapes.place(2)]).toEqual([[180.5, 51.5], null]);
  expect(shapes.outlines(0)).toHaveLength(2);
});
