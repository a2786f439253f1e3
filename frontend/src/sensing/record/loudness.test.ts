import { expect, test } from "vitest";
import { aWeighting, equivalentLevel, FULL_SCALE, gain } from "./loudness";

const STANDARD = [
  [31.62, -39.4],
  [100, -19.1],
  [501.2, -3.2],
  [1000, 0],
  [1995, 1.2],
  [3981, 1.0],
] as const;

test.each([44100, 48000])("the filter follows the standard's table at %i Hz", (rate) => {
  for (const [hertz, decibels] of STANDARD) {
    expect(Math.abs(20 * Math.log10(gain(aWeighting(rate), hertz / rate)) - decibels)).toBeLessThan(0.15);
  }
});

test("sound for half of the time is 3 dB less, and silence is 0", () => {
  expect([[1], [1, 0], [0]].map(equivalentLevel)).toEqual([FULL_SCALE, FULL_SCALE - 3, 0]);
});
