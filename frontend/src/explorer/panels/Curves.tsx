import { useMemo } from "preact/hooks";
import { Chart } from "../../shared/Chart";
import { formatCompact } from "../../shared/format";
import type { Standing } from "../server";

/** A curve's value at any kappa within it, linear in log(1 + kappa). */
function valueAt(curve: Standing["curve"], kappa: number): number | null {
  const after = curve.findIndex(([each]) => each >= kappa);
  if (after < 0) return null;
  const [high, low] = [curve[after]!, curve[after - 1]];
  if (high[0] === kappa) return high[1];
  if (!low) return null;
  const share = (Math.log1p(kappa) - Math.log1p(low[0])) / (Math.log1p(high[0]) - Math.log1p(low[0]));
  return low[1] + share * (high[1] - low[1]);
}

function aligned(standings: Standing[]) {
  const curves = standings.map((each) => each.curve.toSorted((a, b) => a[0] - b[0]));
  const ranked = curves.filter((_, at) => standings[at]!.role !== "reference");
  const peaks = ranked.map((curve) => Math.max(...curve.map(([, value]) => value)));
  const lowest = Math.min(...peaks, ...ranked.map((curve) => curve[0]![1]));
  // Past its peak a curve can fall a hundred times as far as it rose, which would flatten all the peaks.
  const floor = lowest - (0.35 * (Math.max(...peaks) - lowest) || Infinity);
  const x = [...new Set(curves.flat().map(([kappa]) => kappa))].sort((a, b) => a - b);
  const series = standings.map(({ hypothesis, colour, role }, at) => ({
    label: hypothesis,
    color: colour,
    kind: role === "hypothesis" ? ("line" as const) : ("dashed" as const),
    values: x
      .map((kappa) => valueAt(curves[at]!, kappa))
      .map((value) => (value !== null && value >= floor ? value : null)),
  }));
  const end = Math.max(2, 1 + x.findLastIndex((_, at) => series.some((each) => each.values[at] !== null)));
  return {
    x: x.slice(0, end),
    series: series.map((each) => ({ ...each, values: each.values.slice(0, end) })),
  };
}

/** Large powers of ten are written as such, since the axis has little room. */
function kappaText(kappa: number): string {
  const power = Math.log10(kappa);
  if (power < 4 || !Number.isInteger(power)) return formatCompact(kappa);
  return `10${[...String(power)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)]).join("")}`;
}

/** The log evidence of each hypothesis, as the belief in it grows. */
export function Curves({ standings }: { standings: Standing[] }) {
  const { x, series } = useMemo(() => aligned(standings), [standings]);
  return (
    <Chart
      label="Evidence curves"
      x={x}
      series={series}
      xScale="symlog"
      xLabel="Strength of belief (kappa)"
      yLabel="Log evidence"
      formatX={kappaText}
      height={210}
    />
  );
}
