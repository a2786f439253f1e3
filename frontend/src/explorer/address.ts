// Everything that the address keeps of the view.
import { METHODS, type Method } from "../shared/classes";
import { DIVERGING, SEQUENTIAL } from "../shared/ramps";
import { setParams, urlParam } from "../shared/url";

export const TABS = { colours: "Colours", hypotheses: "Hypotheses", filter: "Filter", context: "Context" };
export const DIRECTIONS = { out: "Go next", in: "Came from" };
export const QUANTITIES = { observed: "Observed", expected: "Expected", difference: "Difference" };
export const CLASSINGS = { ...METHODS, own: "My own breaks" };
export const CLASS_COUNTS = ["3", "4", "5", "6", "7", "8", "9"];

const keys = <T extends object>(choices: T) => Object.keys(choices) as (keyof T & string)[];

export const address = {
  tab: urlParam("tab", "colours", keys(TABS)),
  space: urlParam("space"),
  filter: urlParam("filter"),
  figure: urlParam("figure", "map", ["map", "graph"]),
  camera: urlParam("at"),

  colour: urlParam("colour", "measure", ["measure", "wins", "contrast"]),
  measure: urlParam("measure", "visits"),
  classing: urlParam<Method | "own">("classes", "log", keys(CLASSINGS)),
  count: urlParam("count", "7", CLASS_COUNTS),
  breaks: urlParam("breaks"),
  ramp: urlParam("ramp", "viridis", [...SEQUENTIAL, "own"]),
  hue: urlParam("hue", "#0b6a73"),
  diverging: urlParam("diverging", "blue-red", DIVERGING),
  opacity: urlParam("opacity", "85"),
  names: urlParam("names", "on", ["on", "off"]),
  busiest: urlParam("busiest"),

  state: urlParam("state"),
  direction: urlParam("direction", "out", keys(DIRECTIONS)),
  show: urlParam("show", "observed", keys(QUANTITIES)),
  hypothesis: urlParam("hypothesis"),
  rival: urlParam("rival"),
  /** A state's transitions stand beside everyone's, and not beside a hypothesis. */
  usual: urlParam("usual"),

  attribute: urlParam("attribute"),
  pois: urlParam("pois"),
  user: urlParam("user"),
  trail: urlParam("trail"),
  box: urlParam("box"),
  point: urlParam("point"),
};

export const selectState = (id: string | null) => setParams({ state: id }, { push: true });

/** Trails are numbered within a filter, so the one that was shown goes. */
export const setFilter = (filter: string, further = {}) =>
  setParams({ filter, trail: null, ...(filter ? {} : { usual: null }), ...further }, { push: true });

export const setSpace = (space: string) => setParams({ space, state: null, trail: null }, { push: true });

export const showWins = (hypothesis: string, rival = "") =>
  setParams({ colour: "wins", hypothesis, rival, state: null, usual: null }, { push: true });
