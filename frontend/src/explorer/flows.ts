import type { Flow } from "./server";

/** So many of a state's transitions are drawn as lines. */
export const MOST_LINES = 12;

/** How large a flow is in the quantity that is shown. */
export const sizeOf = (flow: Flow, show: string) =>
  Math.abs((show === "observed" ? flow.count : show === "expected" ? flow.expected : flow.difference) ?? 0);

/** In pixels: where most lines are shorter than the first, they are drawn out to the second. */
const [CRAMPED, ROOMY] = [70, 110];

/** How many zoom levels make lines of these lengths readable, while all still end within `room`. */
export function levelsCloser(lengths: number[], room: number): number {
  const sorted = lengths.filter((length) => length > 0).sort((a, b) => a - b);
  const [usual, longest] = [sorted[sorted.length >> 1], sorted.at(-1)];
  if (!usual || !longest || usual >= CRAMPED) return 0;
  const levels = Math.log2(Math.min(ROOMY / usual, (0.85 * room) / longest));
  return levels < 0.5 ? 0 : levels;
}
