import { expect, test } from "vitest";
import { webAddress, withQuery } from "./api";
import {
  counted,
  formatCompact,
  formatDate,
  formatDistance,
  formatDuration,
  formatFor,
  formatNumber,
} from "./format";
import { boundsOf, cameraText, parseCamera } from "./map/view";

test("numbers", () => {
  const values = [0, -0, 0.012345, 12.345, -1234567.8, 1e-7, null, Number.NaN];
  expect(values.map(formatNumber)).toEqual(["0", "0", "0.0123", "12.3", "−1,234,568", "1.0e-7", "–", "–"]);
  expect([999, 12345, 2e6].map(formatCompact)).toEqual(["999", "12.3K", "2M"]);
  expect([counted(1, "point"), counted(2000, "point")]).toEqual(["1 point", "2,000 points"]);
});

test("a scale's labels take the digits that they need to differ", () => {
  const labels = (...values: number[]) => values.map(formatFor(values));
  expect(labels(0, 1500, 30000)).toEqual(["0", "1.5K", "30K"]);
  expect(labels(1013.21, 1013.44, 1014)).toEqual(["1,013.2", "1,013.4", "1,014"]);
  expect(labels(-1000020, -1000000)).toEqual(["−1,000,020", "−1,000,000"]);
});

test("durations and distances round into the next unit", () => {
  expect([59, 59.6, 3599, 3660, 3e5].map(formatDuration)).toEqual([
    "59 s",
    "1 min",
    "1 h",
    "1 h 1 min",
    "3 days",
  ]);
  expect([999, 999.7, 12345].map(formatDistance)).toEqual(["999 m", "1 km", "12.3 km"]);
});

test("a time that is none shows as missing", () => {
  expect([null, "soon", 1e20].map(formatDate)).toEqual(["–", "–", "–"]);
});

test("a query escapes its text, keeps zero and drops what is empty", () => {
  expect(withQuery("/a", { b: "x&y=#", c: 0, d: "", e: null, f: ["1", "2"] })).toBe(
    "/a?b=x%26y%3D%23&c=0&f=1&f=2",
  );
});

test("only web addresses become links", () => {
  const texts = [
    "https://example.org/a",
    "javascript:alert(1)",
    " javascript:1//https://a",
    "data:text/html,a",
    7,
  ];
  expect(texts.filter(webAddress)).toEqual(["https://example.org/a"]);
});

test("a camera survives the address, and a broken one is ignored", () => {
  const camera = { lon: -73.5, lat: 40.25, zoom: 11.5 };
  expect(parseCamera(cameraText(camera))).toEqual(camera);
  expect(["", "3/4", "3/91/0", "a/b/c", "99/0/0"].filter(parseCamera)).toEqual([]);
  expect(boundsOf([])).toBeNull();
});
