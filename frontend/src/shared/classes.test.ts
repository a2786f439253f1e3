import { describe, expect, test } from "vitest";
import { aroundZero, classify, classOf, METHODS, type Method } from "./classes";
import { colorOf, colorScale, NO_VALUE, rampColors, SEQUENTIAL } from "./ramps";

function seeded(seed: number) {
  return () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
}

function spread(values: number[], breaks: number[]): number {
  const classes = values.map((value) => classOf(value, { breaks, min: 0, max: 0 }));
  return values.reduce((sum, value, index) => {
    const fellows = values.filter((_, other) => classes[other] === classes[index]);
    return sum + (value - fellows.reduce((a, b) => a + b) / fellows.length) ** 2;
  }, 0);
}

describe.each(Object.keys(METHODS) as Method[])("%s", (method) => {
  test("breaks rise within the values, and part the least from the greatest", () => {
    const random = seeded(1);
    for (let round = 0; round < 200; round++) {
      const shape = [(x: number) => x - 0.5, (x: number) => Math.floor(1 / x), (x: number) => -x][round % 3]!;
      const values = Array.from({ length: 2 + (round % 40) }, () => shape(random()));
      const classes = classify(values, method, 5);
      expect(classes.breaks.length).toBeLessThan(5);
      expect(classes.breaks).toEqual([...new Set(classes.breaks)].sort((a, b) => a - b));
      expect(classOf(classes.min, classes)).toBe(0);
      expect(classOf(classes.max, classes)).toBe(classes.breaks.length);
      expect(classes.breaks.length > 0).toBe(classes.max > classes.min);
    }
  });

  test("no values, or equal ones, make one class", () => {
    expect(classify([], method).breaks).toEqual([]);
    expect(classify([3, null, 3, Number.NaN, Infinity], method)).toEqual({ breaks: [], min: 3, max: 3 });
  });

  test("differences mirror around zero", () => {
    const classes = aroundZero([-9, -1, 0, 0.5, 2, 4], method);
    expect(classes.breaks).toEqual(classes.breaks.map((cut) => -cut).reverse());
    expect(classOf(0, classes)).toBe(classes.breaks.length / 2);
  });
});

test("known breaks", () => {
  expect(classify([0, 1, 100], "equal", 4).breaks).toEqual([25, 50, 75]);
  expect(classify([0, 1, 1000], "log", 3).breaks).toEqual([10, 100]);
  expect(classify([8, 7, 6, 5, 4, 3, 2, 1], "quantile", 4).breaks).toEqual([3, 5, 7]);
});

test("a common value leaves the other quantiles their classes", () => {
  expect(classify([...Array(100).fill(1), 2, 3, 4, 5, 6, 7], "quantile", 4).breaks).toEqual([2, 4, 6]);
});

test("natural breaks are the best of all breaks", () => {
  const random = seeded(2);
  for (let round = 0; round < 30; round++) {
    const values = Array.from({ length: 12 }, () => Math.round(random() ** 2 * 40) / 2);
    const all = values.flatMap((a) => values.filter((b) => b > a).map((b) => spread(values, [a, b])));
    expect(spread(values, classify(values, "natural", 3).breaks)).toBeCloseTo(Math.min(...all), 8);
  }
});

test.each(SEQUENTIAL)("%s darkens at every step, so its order needs no sense of hue", (ramp) => {
  const brightness = rampColors(ramp, 9).map((color) =>
    [0.2126, 0.7152, 0.0722].reduce(
      (sum, weight, at) => sum + weight * Number.parseInt(color.slice(1 + 2 * at, 3 + 2 * at), 16) ** 2.2,
      0,
    ),
  );
  expect(brightness).toEqual([...new Set(brightness)].sort((a, b) => b - a));
});

test("a value on a break takes the higher colour, and a missing one is grey", () => {
  const scale = colorScale({ breaks: [5], min: 0, max: 9 }, "blues");
  expect([4.9, 5, null].map((value) => colorOf(value, scale))).toEqual([...scale.colors, NO_VALUE]);
});
