import { DAY } from "../shared/format";

/** The local midnight of a day that is written as 2024-03-01. */
export const midnight = (day: string) => new Date(`${day}T00:00`).getTime();

const MOST_BARS = 200;

/** Counts by day, with the empty days filled in. A long time is summed by week or by month. */
export function perPeriod(days: { day: string; points: number }[]) {
  const first = new Date(midnight(days[0]?.day ?? ""));
  const last = new Date(midnight(days.at(-1)?.day ?? ""));
  const span = (last.getTime() - first.getTime()) / DAY;
  const period = span > 7 * MOST_BARS ? "month" : span > MOST_BARS ? "week" : "day";
  if (period === "month") first.setDate(1);
  if (period === "week") first.setDate(first.getDate() - ((first.getDay() + 6) % 7));

  const starts: number[] = [];
  for (let step = 0; ; step++) {
    const [months, dates] = ({ month: [step, 0], week: [0, 7 * step], day: [0, step] } as const)[period];
    const start = new Date(first.getFullYear(), first.getMonth() + months, first.getDate() + dates);
    if (!(start <= last)) break;
    starts.push(start.getTime());
  }
  const counts = starts.map(() => 0);
  let at = 0;
  for (const { day, points } of days) {
    while ((starts[at + 1] ?? Infinity) <= midnight(day)) at++;
    counts[at]! += points;
  }
  return { period, starts, counts };
}
