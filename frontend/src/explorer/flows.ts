import type { Flow } from "./server";

/** How large a flow is in the quantity that is shown. */
export const sizeOf = (flow: Flow, show: string) =>
  Math.abs((show === "observed" ? flow.count : show === "expected" ? flow.expected : flow.difference) ?? 0);
