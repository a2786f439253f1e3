import { formatNumber } from "../shared/format";

export const STATISTICS: Record<string, [label: string, meaning: string]> = {
  visits: ["Visits", "How often a trail is at the state."],
  users: ["Users", "How many different users were there."],
  points: ["Points", "Rows of the input, such as photos, repeats included."],
  in_degree: ["In-degree", "From how many different states people come."],
  out_degree: ["Out-degree", "To how many different states people go."],
  arrivals: ["Arrivals", "Transitions that end there."],
  departures: ["Departures", "Transitions that start there."],
};

export const measureLabel = (name: string) => (Object.hasOwn(STATISTICS, name) ? STATISTICS[name]![0] : name);

/** A column's value. Whole numbers may be years or ids, so they stay as they are. */
export function valueText(value: unknown): string {
  if (typeof value === "number" && !Number.isInteger(value)) {
    return Math.abs(value) < 1 ? formatNumber(value) : String(Number(value.toPrecision(8)));
  }
  return value === null || value === undefined
    ? ""
    : typeof value === "object"
      ? JSON.stringify(value)
      : String(value);
}

/** "2024-03-01 14:05", in the study's own time zone. */
export const timeText = (time: string | null) =>
  time?.replace(/^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d).*/, "$1 $2") ?? "";
