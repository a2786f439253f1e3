// What is drawn over the states: the chosen one, its transitions, the busiest ones, and a trail.
import { useLayoutEffect, useMemo } from "preact/hooks";
import { GeoLayer, type Style } from "../../shared/map/GeoLayer";
import { useMap } from "../../shared/map/MapView";
import { featureCollection, pointFeature } from "../../shared/map/view";
import { rampColor } from "../../shared/ramps";
import { address } from "../address";
import { FLOW_COLOURS, HIGHLIGHT, INK } from "../colours";
import { MOST_LINES, sizeOf } from "../flows";
import { pointedAt, useGet, useTheScene } from "../scene";
import type { Pair } from "../server";
import type { Shapes } from "../shapes";
import { arc, arrowhead } from "./arcs";

const BUSIEST = 60;

const ARROWS: Style[] = [
  {
    type: "line",
    layout: { "line-cap": "round" },
    paint: { "line-color": "#ffffff", "line-width": ["+", 2, ["get", "width"]], "line-opacity": 0.6 },
  },
  {
    type: "line",
    layout: { "line-cap": "round" },
    paint: { "line-color": ["get", "colour"], "line-width": ["get", "width"], "line-opacity": 0.85 },
  },
  {
    type: "symbol",
    layout: {
      "symbol-placement": "line-center",
      "icon-image": "arrowhead",
      "icon-size": ["+", 0.35, ["*", 0.09, ["get", "width"]]],
      "icon-allow-overlap": true,
      "icon-ignore-placement": true,
    },
    paint: { "icon-color": ["get", "colour"] },
  },
];
const MARKS: Style[] = [
  { type: "line", paint: { "line-color": "#ffffff", "line-width": 5 } },
  { type: "line", paint: { "line-color": INK, "line-width": 2.5 } },
  {
    type: "circle",
    filter: ["==", ["geometry-type"], "Point"],
    paint: {
      "circle-radius": 5,
      "circle-color": ["get", "fill"],
      "circle-stroke-color": ["get", "rim"],
      "circle-stroke-width": 2.5,
    },
  },
];

interface Move {
  from: number;
  to: number;
  size: number;
  colour: string;
}

function arrows(shapes: Shapes, moves: Move[], widest: number): GeoJSON.Feature[] {
  const largest = Math.max(...moves.map((move) => move.size));
  return moves.toReversed().flatMap(({ from, to, size, colour }) => {
    const [start, end] = [shapes.place(from), shapes.place(to)];
    const width = Math.max(1, widest * (size / largest) ** 0.6);
    return start && end && from !== to ? [arc(start, end, { colour, width })] : [];
  });
}

function mark(shapes: Shapes, state: number, fill = "#ffffff", rim = INK): GeoJSON.Feature[] {
  const place = shapes.place(state);
  if (!place) return [];
  const geometry: GeoJSON.Geometry = { type: "MultiLineString", coordinates: shapes.outlines(state) };
  return [{ type: "Feature", geometry, properties: {} }, pointFeature(...place, { fill, rim })];
}

export function Lines({ shapes }: { shapes: Shapes }) {
  const map = useMap();
  const { flows, trail, focus, paint } = useTheScene();
  useLayoutEffect(() => {
    if (!map.hasImage("arrowhead")) map.addImage("arrowhead", arrowhead(), { sdf: true });
  }, []);
  const wantsBusiest = address.busiest.value && !address.state.value && !trail.data;
  const busiest = useGet<{ transitions: Pair[] }>(
    "transitions",
    wantsBusiest ? { ...focus.scope, limit: BUSIEST, self_transitions: false } : null,
  ).data;

  const lines = useMemo(() => {
    const moves: Move[] = [];
    if (flows.data) {
      const { transitions, direction, show, state } = flows.data;
      for (const flow of transitions.slice(0, MOST_LINES)) {
        const [from, to] = direction === "out" ? [state.index, flow.index] : [flow.index, state.index];
        const colour =
          show === "difference"
            ? rampColor(address.diverging.value, Number(flow.difference! > 0))
            : FLOW_COLOURS[direction];
        moves.push({ from, to, size: sizeOf(flow, show), colour });
      }
    }
    for (const { source, target, count } of busiest?.transitions ?? []) {
      moves.push({ from: source.index, to: target.index, size: count, colour: "#2b3a48" });
    }
    return featureCollection(arrows(shapes, moves, flows.data ? 7 : 4));
  }, [flows.data, busiest, address.diverging.value]);

  const walked = useMemo(() => {
    const states = trail.data?.states.map((state) => state.index) ?? [];
    const steps = states.slice(1).map((to, at) => ({ from: states[at]!, to, size: 1, colour: HIGHLIGHT }));
    return featureCollection(arrows(shapes, steps, 3));
  }, [trail.data]);

  const [chosen, pointed] = [flows.data?.state.index, pointedAt.value];
  const marks = useMemo(() => {
    const [first, last] = [trail.data?.states[0], trail.data?.states.at(-1)];
    return featureCollection([
      ...(last ? mark(shapes, last.index, HIGHLIGHT, "#ffffff").slice(1) : []),
      ...(first ? mark(shapes, first.index, "#ffffff", HIGHLIGHT).slice(1) : []),
      ...(pointed === null ? [] : mark(shapes, pointed, paint.data?.colourOf(pointed))),
      ...(chosen === undefined ? [] : mark(shapes, chosen)),
    ]);
  }, [chosen, pointed, trail.data]);

  return (
    <>
      <GeoLayer id="lines" level={2} data={lines} styles={ARROWS} />
      {trail.data && <GeoLayer id="trail" level={3} data={walked} styles={ARROWS} />}
      <GeoLayer id="marks" level={4} data={marks} styles={MARKS} />
    </>
  );
}
