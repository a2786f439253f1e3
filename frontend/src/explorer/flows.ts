import type { Flow } from "./server";

/** So many of a state's transitions are drawn as lines. */
export const MOST_LINES = 12;

/** How large a flow is in the quantity that is shown. */
export const sizeOf = (flow: Flow, show: string) =>
  Math.abs((show === "observed" ? flow.count : show === "expected" ? flow.expected : flow.difference) ?? 0);
