import { expect, test } from "vitest";
import { midnight, perPeriod } from "./days";

const counted = (...days: string[]) => perPeriod(days.map((day) => ({ day, points: 1 })));

test("empty days are filled in, across a change of the clocks", () => {
  const { period, starts, counts } = counted("2024-03-29", "2024-04-01");
  expect([period, counts, starts.at(-1)]).toEqual(["day", [1, 0, 0, 1], midnight("2024-04-01")]);
});

test("a year goes by weeks that start on Monday, and a decade by months", () => {
  const year = counted("2024-01-03", "2024-01-07", "2024-01-08", "2024-12-31");
  expect([year.period, year.starts[0], year.counts.slice(0, 3)]).toEqual([
    "week",
    midnight("2024-01-01"),
    [2, 1, 0],
  ]);
  const decade = counted("2014-01-31", "2014-02-01", "2023-12-31");
  expect([decade.period, decade.counts.length, decade.counts.slice(0, 3), decade.counts.at(-1)]).toEqual([
    "month",
    120,
    [1, 1, 0],
    1,
  ]);
});

test("no days give no bars", () => {
  expect(counted().starts).toEqual([]);
});
