import { expect, test } from "vitest";
import { nameFor, optionsOf, type Question } from "./questions";

test("a name is plain, and not taken", () => {
  expect(nameFor("Wie laut ist's hier, wirklich?", [])).toBe("wie_laut_ist_s");
  expect(nameFor("うるさい?", ["question", "question_2"])).toBe("question_3");
});

test("a short scale offers its steps, and a long one none", () => {
  const scale = (low: number | null, high: number | null) =>
    optionsOf({ kind: "scale", low, high } as Question);
  expect([scale(null, null), scale(-1, 1), scale(0, 1e9)]).toEqual([
    ["1", "2", "3", "4", "5"],
    ["-1", "0", "1"],
    [],
  ]);
});
