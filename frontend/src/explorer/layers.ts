// Which numbers colour the states, given the address.
import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Query } from "../shared/api";
import { useResource } from "../shared/resource";
import { address } from "./address";
import type { Focus } from "./focus";
import { type Layer, painted, parseBreaks } from "./paint";
import { getBytes, type Overview } from "./server";
import { measureLabel } from "./words";

/** The states of a figure that has only the busiest, which would else all share the top class. */
export const drawnStates = signal<number[] | null>(null);

interface LayerRequest extends Omit<Layer, "values"> {
  path: string;
  query: Query;
  zeroIsMissing?: boolean;
}

function flowRequest({ flowQuery, show, beside }: Focus): LayerRequest {
  const where = address.direction.value === "out" ? "go next" : "came from";
  const base = {
    path: "flows",
    query: { ...flowQuery, ...(show === "observed" ? NO_HYPOTHESIS : {}), show },
  };
  if (show === "observed") return { ...base, title: `Where people ${where}`, missing: "nobody" };
  if (show === "expected") return { ...base, title: `Expected by ${beside}`, missing: "next to none" };
  const sides = { low: "fewer than expected", high: "more than expected" };
  return { ...base, title: `Observed minus expected by ${beside}`, missing: "neither", sides };
}

const NO_HYPOTHESIS = { hypothesis: null, usual: null };

function layerRequest(overview: Overview, focus: Focus): LayerRequest {
  const { colouring, first, second } = focus;
  if (colouring === "flows") return flowRequest(focus);
  if (colouring === "contrast") {
    const sides = { low: "fewer than usual", high: "more than usual" };
    return { path: "contrast", query: {}, title: "Arrivals minus the usual", missing: "neither", sides };
  }
  if (colouring === "wins" && first && second) {
    const colours: [string, string] = [second.colour, first.colour];
    return {
      path: "wins",
      query: { first: first.hypothesis, second: second.hypothesis },
      title: "Log Bayes factor, by source",
      missing: "nobody leaves",
      sides: { low: `${second.hypothesis} wins`, high: `${first.hypothesis} wins`, colours },
    };
  }
  const { name, is_statistic, categories } = chosenMeasure(overview);
  const missing = is_statistic ? "none" : "no value";
  return {
    path: "measure",
    query: { name },
    title: measureLabel(name),
    missing,
    categories,
    zeroIsMissing: is_statistic,
  };
}

export const chosenMeasure = ({ measures }: Overview) =>
  measures.find((each) => each.name === address.measure.value) ?? measures[0]!;

/** The colours wait for `listing`, a click's list, which would else wait for the map to be drawn. */
export function usePaint(overview: Overview | undefined, focus: Focus, listing: () => unknown) {
  const wanted = overview && layerRequest(overview, focus);
  const { scope } = focus;
  const loaded = useResource(
    wanted
      ? async (signal) => {
          const { path, query, zeroIsMissing, ...rest } = wanted;
          const values = new Float32Array(await getBytes(`layers/${path}`, { ...scope, ...query }, signal));
          await listing();
          return { ...rest, values: zeroIsMissing ? values.map((value) => value || Number.NaN) : values };
        }
      : null,
    [JSON.stringify([scope, wanted]), wanted?.path === "measure" || focus.formulas],
  );
  const styling = {
    classing: address.classing.value,
    count: Number(address.count.value),
    breaks: parseBreaks(address.breaks.value),
    ramp: address.ramp.value,
    hue: address.hue.value,
    diverging: address.diverging.value,
  };
  const layer = loaded.data;
  const among = drawnStates.value;
  const paint = useMemo(
    () => layer && painted(layer, styling, among),
    [layer, among, JSON.stringify(styling)],
  );
  return { ...loaded, data: paint };
}
