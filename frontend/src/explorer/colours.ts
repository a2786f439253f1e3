// The colours of what is drawn over the states, on the map and in the graph.
export const INK = "#17222b";
export const HIGHLIGHT = "#d6247f";
export const FLOW_COLOURS = { out: "#c8302b", in: "#1f64b0" };
