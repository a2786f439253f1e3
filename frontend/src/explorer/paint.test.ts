import { expect, test } from "vitest";
import { type Layer, painted, parseBreaks, type Styling } from "./paint";

const STYLING: Styling = {
  classing: "log",
  count: 7,
  breaks: [],
  ramp: "blues",
  hue: "",
  diverging: "blue-red",
};
const layer = (values: number[], rest = {}): Layer => ({
  title: "",
  missing: "none",
  values: Float32Array.from(values),
  ...rest,
});
const sides = { low: "", high: "" };

test("each state has the colour of the legend's class that holds its value", () => {
  const paint = painted(layer([1, 9, 10, 99, 100, Number.NaN]), {
    ...STYLING,
    classing: "own",
    breaks: parseBreaks("100; 10, 5000"),
  });
  const labels = [0, 1, 2, 3, 4, 5].map(
    (state) => paint.legend.find((each) => each.color === paint.colourOf(state))?.label,
  );
  expect(labels).toEqual(["1 to 9", "1 to 9", "10 to 99", "10 to 99", "100", undefined]);
  expect([...paint.pixels.slice(16)]).toEqual([0x08, 0x30, 0x6b, 255, 0, 0, 0, 0]);
  expect(paint.hasMissing).toBe(true);
});

test.each(["log", "quantile", "equal", "natural"] as const)(
  "%s differences mirror around zero",
  (classing) => {
    const paint = painted(layer([-80, -3, 0, 1e-9, 2, 7, 30], { sides }), { ...STYLING, classing });
    expect(paint.breaks).toEqual(paint.breaks.map((cut) => -cut).reverse());
    expect([0, 2].map(paint.colourOf)).toEqual(["#2166ac", "#f1efec"]);
  },
);

test.each([[[]], [[Number.NaN]], [[0, 0]], [[5]]])("the values %j can be painted", (values) => {
  for (const rest of [{}, { sides }]) {
    expect(
      painted(layer(values, rest), STYLING)
        .legend.map((each) => each.label)
        .join(),
    ).not.toMatch(/NaN|–|∞/);
  }
});
