import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Problem } from "../../shared/notices";
import { NO_VALUE } from "../../shared/ramps";
import { hideTooltip, showTooltip } from "../../shared/tooltip";
import { address, DIRECTIONS, selectState } from "../address";
import { FLOW_COLOURS, HIGHLIGHT } from "../colours";
import { sizeOf } from "../flows";
import { drawnStates } from "../layers";
import { Overlay, StateTip } from "../Overlay";
import { pointedAt, useGet, useTheScene } from "../scene";
import type { Graph, Trail, Transitions } from "../server";
import {
  centre,
  type Edge,
  fan,
  fanSize,
  type Node,
  network,
  networkSize,
  type Size,
  winding,
} from "./layouts";

export function GraphFigure() {
  const { trail, flows } = useTheScene();
  const holder = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<Size | null>(null);
  useLayoutEffect(() => {
    const element = holder.current!;
    const sizes = new ResizeObserver(() =>
      setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      hideTooltip();
    };
  }, []);
  return (
    <div class="map graph" ref={holder}>
      {size &&
        (trail.data ? (
          <Walk size={size} trail={trail.data} />
        ) : flows.data ? (
          <Neighbours size={size} />
        ) : (
          <Network size={size} />
        ))}
      <Overlay foldLegend={!!flows.data} />
    </div>
  );
}

function Network({ size }: { size: Size }) {
  const { focus, overview } = useTheScene();
  const graph = useGet<Graph>("graph", { ...focus.scope, size: networkSize(size) });
  const laid = useMemo(() => graph.data && network(graph.data, size), [graph.data, size]);
  useLayoutEffect(() => {
    drawnStates.value = laid?.nodes.map((node) => node.index) ?? null;
    return () => {
      drawnStates.value = null;
    };
  }, [laid]);
  if (!laid) return <Problem error={graph.error} retry={graph.reload} />;
  const isAll = laid.nodes.length >= (overview.data?.states ?? 0);
  const caption = isAll ? "The states" : `The ${laid.nodes.length} busiest states`;
  return (
    <Drawing
      size={size}
      label="Graph of the states"
      nodes={laid.nodes}
      edges={laid.edges.map((edge) => ({ ...edge, colour: "#8793a0" }))}
    >
      <text class="caption" x={size.width - 12} y={18} text-anchor="end">
        {caption}
        {size.width > 500 && ", and their commonest transitions"}
      </text>
    </Drawing>
  );
}

/** Where people came from on the left, and where they go on the right. The chosen side has the colours. */
function Neighbours({ size }: { size: Size }) {
  const { focus, flows } = useTheScene();
  const { state, direction, show, transitions } = flows.data!;
  const opposite = direction === "out" ? "in" : "out";
  const other = useGet<Transitions>("flows", {
    ...focus.scope,
    id: state.id,
    direction: opposite,
    limit: 20,
  }).data;
  const middle = centre(state, size);
  const sides = ([direction, opposite] as const).map((way) => {
    const isChosen = way === direction;
    const listed = (isChosen ? transitions : other?.state.id === state.id ? other.transitions : []).slice(
      0,
      fanSize(size),
    );
    const sizes = listed.map((flow) => sizeOf(flow, isChosen ? show : "observed"));
    const nodes = fan(listed, way === "in" ? "left" : "right", size).map((node) => ({
      ...node,
      isPlain: !isChosen,
    }));
    const edges = nodes.map((node, at) => ({
      ...(way === "out" ? { from: middle, to: node } : { from: node, to: middle }),
      weight: sizes[at]! / Math.max(...sizes),
      colour: isChosen ? FLOW_COLOURS[way] : "#aab3bc",
    }));
    return { nodes, edges };
  });
  return (
    <Drawing
      size={size}
      label={`Graph around ${state.label}`}
      nodes={[{ ...middle, isCentre: true }, ...sides.flatMap((side) => side.nodes)]}
      edges={sides.flatMap((side) => side.edges)}
      isFan
    >
      {(["in", "out"] as const).map((way, at) => (
        <text
          key={way}
          class="caption"
          x={size.width * (0.3 + 0.4 * at)}
          y={address.filter.value ? 58 : 36}
          text-anchor="middle"
        >
          {DIRECTIONS[way]}
        </text>
      ))}
    </Drawing>
  );
}

function Walk({ size, trail }: { size: Size; trail: Trail }) {
  const nodes = winding(trail.states, size);
  const edges = nodes.slice(1).map((to, at) => ({ from: nodes[at]!, to, weight: 0.3, colour: HIGHLIGHT }));
  return (
    <Drawing size={size} label="Graph of the trail" nodes={nodes} edges={edges}>
      {nodes.length <= trail.steps && (
        <text class="caption" x={size.width - 12} y={18} text-anchor="end">
          The first {nodes.length - 1} of {trail.steps} steps
        </text>
      )}
    </Drawing>
  );
}

type Drawn = Node & { isPlain?: boolean; isCentre?: boolean };

interface DrawingProps {
  size: Size;
  label: string;
  nodes: Drawn[];
  edges: (Edge & { colour: string })[];
  isFan?: boolean;
  children?: preact.ComponentChildren;
}

function Drawing({ size, label, nodes, edges, isFan, children }: DrawingProps) {
  const paint = useTheScene().paint.data;
  const radius = (node: Drawn) =>
    node.isCentre ? 15 : node.isPlain ? 5 : 5 + 10 * (paint?.weightOf(node.index) ?? 0);
  const pointed = pointedAt.value;

  function curve({ from, to }: Edge): string {
    const [across, down] = [to.x - from.x, to.y - from.y];
    if (isFan) {
      const [middle, end] = [from.x + across / 2, to.x - radius(to) - 7];
      return `M${from.x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${end} ${to.y}`;
    }
    const [x, y] = [from.x + across / 2 - down * 0.14, from.y + down / 2 + across * 0.14];
    const short = (radius(to) + 7) / Math.hypot(to.x - x, to.y - y);
    return `M${from.x} ${from.y}Q${x} ${y} ${to.x - (to.x - x) * short} ${to.y - (to.y - y) * short}`;
  }

  function choose(node: Node) {
    hideTooltip();
    pointedAt.value = null;
    address.trail.set("");
    selectState(node.id === address.state.value ? null : node.id);
  }

  return (
    // biome-ignore lint/a11y/useSemanticElements: no other element can hold the shapes
    <svg {...size} role="group" aria-label={label}>
      {[...new Set(edges.map((edge) => edge.colour))].map((colour) => (
        <marker
          key={colour}
          id={`tip${colour.slice(1)}`}
          viewBox="0 0 10 10"
          refX="4"
          refY="5"
          markerWidth="10"
          markerHeight="10"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0L10 5L0 10Z" fill={colour} />
        </marker>
      ))}
      {edges.toReversed().map((edge) => (
        <path
          key={`${edge.from.key} ${edge.to.key}`}
          class={
            pointed === null
              ? "edge"
              : [edge.from.index, edge.to.index].includes(pointed)
                ? "edge lit"
                : "edge dim"
          }
          d={curve(edge)}
          stroke={edge.colour}
          stroke-width={0.8 + 5 * edge.weight}
          marker-end={`url(#tip${edge.colour.slice(1)})`}
        />
      ))}
      {nodes.map((node) => {
        const [own, { side, letters }] = [radius(node), node];
        const text = node.label.length > letters ? `${node.label.slice(0, letters - 1)}…` : node.label;
        return (
          // biome-ignore lint/a11y/useSemanticElements: an SVG has no buttons
          <g
            key={node.key}
            class={node.isCentre ? "node centre" : node.isPlain ? "node plain" : "node"}
            transform={`translate(${node.x} ${node.y})`}
            role="button"
            tabindex={0}
            aria-label={node.label}
            onClick={() => choose(node)}
            onKeyDown={(event) => (event.key === "Enter" || event.key === " ") && choose(node)}
            onMouseMove={(event) => {
              pointedAt.value = node.index;
              showTooltip(
                event,
                <StateTip
                  label={node.label}
                  state={node.index}
                  paint={node.isPlain || node.isCentre ? undefined : paint}
                />,
              );
            }}
            onMouseLeave={() => {
              pointedAt.value = null;
              hideTooltip();
            }}
          >
            <circle
              r={own}
              fill={node.isCentre ? "#ffffff" : node.isPlain ? NO_VALUE : paint?.colourOf(node.index)}
            />
            <text
              x={{ below: 0, left: -own - 6, right: own + 6 }[side]}
              y={side === "below" ? own + 14 : 4}
              text-anchor={{ below: "middle", left: "end", right: "start" }[side]}
            >
              {node.note} {text}
            </text>
          </g>
        );
      })}
      {children}
    </svg>
  );
}
