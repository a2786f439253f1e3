import { expect, test } from "vitest";
import { checkedTags } from "./tagText";

test("tags are parted, and lose what cannot be seen", () => {
  expect(checkedTags(" Tram;old\u00a0\ttree,, tram\n\u200fbell")).toEqual(["tram", "old tree", "bell"]);
  expect(checkedTags("👩\u200d🚒")).toEqual(["👩\u200d🚒"]);
});

test("what the server would make no point of is refused", () => {
  expect(checkedTags("x".repeat(100))).toHaveLength(1);
  expect(() => checkedTags("x".repeat(101))).toThrow("100 characters");
  expect(() => checkedTags([...Array(51).keys()].join())).toThrow("at most 50");
});
