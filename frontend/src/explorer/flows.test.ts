import { expect, test } from "vitest";
import { levelsCloser } from "./flows";

test("one long line does not keep the short ones cramped", () => {
  expect(levelsCloser([20, 25, 27.5, 30, 60], 400)).toBe(2);
});

test("no line is pushed out of sight", () => {
  expect(levelsCloser([10, 10, 170], 400)).toBe(1);
  expect(levelsCloser([10, 10, 330], 400)).toBe(0);
});

test("the map stays where the lines can be read, or there are none", () => {
  expect([[], [0], [75, 90]].map((lengths) => levelsCloser(lengths, 400))).toEqual([0, 0, 0]);
});
