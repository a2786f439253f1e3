// Where states without places go: the busiest as a network, one with its neighbours, or a trail in rows.
import { forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { Graph, State } from "../server";

export interface Node extends State {
  key: string;
  x: number;
  y: number;
  /** Where its label stands, and how many letters fit there. */
  side: "below" | "left" | "right";
  letters: number;
  note?: string;
}

export interface Edge {
  from: Node;
  to: Node;
  /** From 0 to 1. */
  weight: number;
}

export interface Size {
  width: number;
  height: number;
}

const LETTER = 7;
const [SLOT_WIDTH, SLOT_HEIGHT] = [104, 58];

const node = (state: State, key: string, x: number, y: number, side: Node["side"], room: number): Node => ({
  id: state.id,
  index: state.index,
  label: state.label,
  key,
  x,
  y,
  side,
  letters: Math.max(5, Math.floor(room / LETTER)),
});

/** Staggered places that leave room for a label, but for the corner with the legend. */
function slots({ width, height }: Size): { x: number; y: number }[] {
  const [columns, rows] = [
    Math.max(2, Math.floor(width / SLOT_WIDTH)),
    Math.max(2, Math.floor((height - 50) / SLOT_HEIGHT)),
  ];
  const [legendWidth, legendHeight] = width > 500 ? [220 + SLOT_WIDTH / 2, 250] : [215, 50];
  return Array.from({ length: rows }, (_, row) =>
    Array.from({ length: columns - (row % 2) }, (_, column) => ({
      x: ((column + 0.5 + (row % 2) / 2) * width) / columns,
      y: 44 + (row * (height - 88)) / (rows - 1),
    })),
  )
    .flat()
    .filter(({ x, y }) => x > legendWidth || y < height - legendHeight - 30);
}

export const networkSize = (size: Size) => Math.min(Math.max(Math.floor(slots(size).length * 0.62), 5), 90);

/** A force layout, moved to the nearest free slots, so that no label hides another. */
export function network({ states, edges }: Graph, size: Size): { nodes: Node[]; edges: Edge[] } {
  const free = slots(size);
  const bodies = states
    .slice(0, free.length)
    .map((state) => ({ state }) as { state: State; x: number; y: number });
  const places = new Map(bodies.map((body, at) => [body.state.index, at]));
  // Each state keeps its few strongest transitions. With all of them, none could be made out.
  const degrees = bodies.map(() => 0);
  const links = edges.flatMap(([from, to, count]) => {
    const [source, target] = [places.get(from), places.get(to)];
    if (source === undefined || target === undefined || Math.min(degrees[source]!, degrees[target]!) >= 3)
      return [];
    degrees[source]!++;
    degrees[target]!++;
    return [{ source, target, weight: count / edges[0]![2] }];
  });
  forceSimulation(bodies)
    .force("link", forceLink(links.map((link) => ({ ...link }))).distance(30))
    .force("charge", forceManyBody().strength(-120))
    .force("x", forceX().strength(0.12))
    .force("y", forceY().strength(0.12))
    .stop()
    .tick(200);
  const spread = (axis: "x" | "y", length: number) => {
    const order = bodies.toSorted((a, b) => a[axis] - b[axis]);
    return (body: (typeof bodies)[number]) => ((order.indexOf(body) + 0.5) / bodies.length) * length;
  };
  const [across, down] = [spread("x", size.width), spread("y", size.height)];
  const nodes = bodies.map((body) => {
    const [x, y] = [across(body), down(body)];
    const distances = free.map((slot) => Math.hypot(slot.x - x, slot.y - y));
    const slot = free.splice(distances.indexOf(Math.min(...distances)), 1)[0]!;
    return node(body.state, body.state.id, slot.x, slot.y, "below", SLOT_WIDTH + 6);
  });
  return {
    nodes,
    edges: links.map(({ source, target, weight }) => ({ from: nodes[source]!, to: nodes[target]!, weight })),
  };
}

export const fanSize = ({ height }: Size) => Math.min(Math.max(Math.floor((height - 130) / 30), 4), 20);

/** The neighbours on one side of a state, the strongest on top. */
export function fan(states: State[], side: "left" | "right", size: Size): Node[] {
  const { width, height } = size;
  const room = Math.min(Math.max(width * 0.27, 90), 220);
  const [reach, sign] = [Math.min(width / 2 - room - 18, 300), side === "left" ? -1 : 1];
  const step = Math.min((height - 170) / Math.max(states.length - 1, 1), 48);
  return states.map((state, at) => {
    const down = (at - (states.length - 1) / 2) * step;
    const out = reach * (1 - 0.3 * (down / (height / 2)) ** 2);
    return node(
      state,
      `${side} ${state.id}`,
      width / 2 + sign * out,
      height / 2 + down,
      side,
      width / 2 - out - 24,
    );
  });
}

export const centre = (state: State, { width, height }: Size) =>
  node(state, "centre", width / 2, height / 2, "below", Math.max(width / 4, 110));

/** Back and forth, row by row, for as many steps as fit. */
export function winding(states: State[], { width, height }: Size): Node[] {
  const columns = Math.min(Math.max(2, Math.floor(width / 140)), Math.max(states.length, 1));
  const rows = Math.min(Math.ceil(states.length / columns), Math.max(1, Math.floor((height - 130) / 64)));
  const step = Math.min((height - 150) / Math.max(rows - 1, 1), 110);
  return states.slice(0, rows * columns).map((state, at) => {
    const row = Math.floor(at / columns);
    const column = row % 2 ? columns - 1 - (at % columns) : at % columns;
    const [x, y] = [((column + 0.5) * width) / columns, height / 2 + (row - (rows - 1) / 2) * step];
    return { ...node(state, String(at), x, y, "below", width / columns - 30), note: `${at + 1}.` };
  });
}
