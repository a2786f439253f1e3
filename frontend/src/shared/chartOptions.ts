// What uPlot is told, for a chart's props.
import uPlot from "uplot";
import { DAY, formatCompact, formatFor, HOUR, MINUTE, SECOND } from "./format";
import { ACCENT, categoryColor } from "./ramps";

type Values = readonly (number | null)[];

export interface Series {
  label: string;
  values: Values;
  color?: string;
  kind?: "line" | "dashed" | "steps" | "bars";
  /** A shaded range around the line. */
  band?: { low: Values; high: Values };
}

export interface ChartProps {
  /** What the chart shows, for screen readers. */
  label: string;
  /** Rising. Milliseconds since 1970 where the scale is "time" or "days". */
  x: readonly number[];
  series: Series[];
  /** "symlog" is logarithmic, but has a place for zero. */
  xScale?: "linear" | "time" | "days" | "symlog";
  xLabel?: string;
  yLabel?: string;
  formatX?: (value: number) => string;
  height?: number;
  /** The steps that the x axis may have, smallest first. */
  xSteps?: number[];
  /** The y axis includes zero, as it always does for bars. */
  fromZero?: boolean;
  /** The index to mark, and the one that the pointer or the arrow keys are at. */
  cursor?: number | null;
  onCursor?: (index: number | null) => void;
  /** With this, dragging across the chart chooses a part of the x axis. */
  onRange?: (from: number, to: number) => void;
}

const FONT = "12px system-ui, sans-serif";
const AXIS: uPlot.Axis = {
  font: FONT,
  labelFont: FONT,
  labelSize: 18,
  stroke: "#55626e",
  grid: { stroke: "#e8ecef", width: 1 },
  ticks: { show: false },
};
const DAY_STEPS = [1, 2, 3, 7, 15, 30, 60, 90, 180, 365, 730, 1825, 3650, 18250].map((days) => days * DAY);
// For each least step: the label, and the labels at a new year, month and day.
const TIME_LABELS = [
  [365 * DAY, "{YYYY}", null, null, null],
  [28 * DAY, "{MMM}", "\n{YYYY}", null, null],
  [DAY, "{D} {MMM}", "\n{YYYY}", null, null],
  [HOUR, "{HH}:{mm}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}"],
  [MINUTE, "{HH}:{mm}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}"],
  [SECOND, "{HH}:{mm}:{ss}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}"],
  [1, "{mm}:{ss}.{fff}", null, null, null],
].map((row) => [...row, null, null, null, 1]);

export const colorAt = (series: Series[], index: number) =>
  series[index]!.color ?? (series.length > 1 ? categoryColor(index) : ACCENT);

export function columns({ x, series }: ChartProps): uPlot.AlignedData {
  const edges = series.flatMap(({ band }) => (band ? [band.high, band.low] : []));
  return [x, ...series.map((each) => each.values), ...edges] as uPlot.AlignedData;
}

/** Bars need half a step of room at each end, and a lone value needs some room at all. */
function xRange({ x, series, xScale = "linear" }: ChartProps, min: number, max: number): uPlot.Range.MinMax {
  const bars = series.some((each) => each.kind === "bars");
  const lone = { days: 4 * DAY, time: MINUTE, linear: 2, symlog: 2 }[xScale];
  const step = x.length > 1 ? (max - min) / (x.length - 1) : lone;
  const room = bars || min === max ? step / 2 : 0;
  return [min - room, max + room];
}

export function options(latest: { current: ChartProps }, width: number): uPlot.Options {
  const { series, xScale = "linear", xLabel, yLabel, formatX, height = 220 } = latest.current;
  const banded = series.flatMap((each, index) => (each.band ? [colorAt(series, index)] : []));
  const bars = series.some((each) => each.kind === "bars");
  const steps = xScale === "days" ? DAY_STEPS : latest.current.xSteps;
  const dated = xScale === "time" || xScale === "days";
  const xLabels = (_: uPlot, ticks: (number | null)[]) =>
    ticks.map((tick) => (tick === null ? "" : (formatX ?? formatCompact)(tick)));
  const edge: uPlot.Series = { width: 0, points: { show: false } };
  return {
    width,
    height,
    ms: 1,
    padding: [10, 18, 0, 0],
    legend: { show: false },
    hooks: {
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          if (width > 0) latest.current.onRange?.(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
        },
      ],
    },
    cursor: {
      y: false,
      drag: { x: !!latest.current.onRange, y: false, setScale: false, dist: 8 },
      points: { show: !banded.length && !bars ? undefined : false },
    },
    scales: {
      x: {
        time: dated,
        distr: ({ linear: 1, time: 1, days: 1, symlog: 4 } as const)[xScale],
        range: (_, min, max) => (xScale === "symlog" ? [min, max] : xRange(latest.current, min, max)),
      },
      y:
        bars || latest.current.fromZero
          ? { range: (_, min, max) => [Math.min(0, min), max > 0 ? max * 1.05 : 1] }
          : {},
    },
    axes: [
      {
        ...AXIS,
        label: xLabel,
        size: dated ? 42 : 26,
        space: dated ? 64 : 50,
        ...(steps && { incrs: steps }),
        ...(xScale === "symlog" && { splits: powersOfTen, filter: (_: uPlot, ticks: number[]) => ticks }),
        grid: { ...AXIS.grid, show: !bars },
        values: dated ? TIME_LABELS : xLabels,
      },
      {
        ...AXIS,
        label: yLabel,
        values: (_, ticks) => ticks.map(formatFor(ticks)),
        size: (_, texts) => 14 + 7 * Math.max(2, ...(texts ?? []).map((text) => text.length)),
      },
    ],
    series: [
      {},
      ...series.map((each, index): uPlot.Series => {
        const stroke = colorAt(series, index);
        if (each.kind === "bars")
          return { ...edge, fill: stroke, paths: uPlot.paths.bars!({ size: [0.8, 48, 1] }) };
        if (each.kind === "steps" && each.values.length > 1) {
          return {
            ...edge,
            stroke,
            width: 1.75,
            fill: `${stroke}1a`,
            paths: uPlot.paths.stepped!({ align: 1 }),
          };
        }
        const points = { show: true, size: 5, fill: stroke, filter: dotted };
        return { stroke, width: 1.75, dash: each.kind === "dashed" ? [6, 4] : undefined, points };
      }),
      ...banded.flatMap(() => [edge, edge]),
    ],
    bands: banded.map((color, index) => {
      const high = 1 + series.length + 2 * index;
      return { series: [high, high + 1], fill: `${color}26` };
    }),
  };
}

function powersOfTen(_: uPlot, __: number, min: number, max: number): number[] {
  const first = min > 0 ? Math.floor(Math.log10(min)) : 0;
  const powers = Array.from({ length: Math.log10(max) - first + 1 }, (_, index) => 10 ** (first + index));
  const ticks = [0, ...powers].filter((tick) => tick >= min);
  return ticks.length > 1 ? ticks : [min, max];
}

/** Every value of a short series gets a dot. In a long one, only those that no line reaches do. */
function dotted(plot: uPlot, index: number): number[] {
  const values = Array.from(plot.data[index]!);
  return values.flatMap((value, at) =>
    value != null && (values.length <= 30 || (values[at - 1] == null && values[at + 1] == null)) ? [at] : [],
  );
}
