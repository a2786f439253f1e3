import "uplot/dist/uPlot.min.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { type ChartProps, colorAt, columns, options } from "./chartOptions";
import { Facts } from "./controls";
import { formatDate, formatMoment, formatNumber, formatPrecise } from "./format";
import { hideTooltip, showTooltip } from "./tooltip";

export type { ChartProps, Series } from "./chartOptions";

function describeX({ formatX, xScale }: ChartProps, x: number): string {
  if (formatX) return formatX(x);
  if (xScale === "days") return formatDate(x);
  return xScale === "time" ? formatMoment(x) : formatNumber(x);
}

/** Lines or bars. The pointer and the arrow keys read off values. */
export function Chart(props: ChartProps) {
  const { label, x, series, cursor } = props;
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const shape = JSON.stringify([
    series.map((each) => [each.color, each.kind, !!each.band]),
    [props.xScale, props.xLabel, props.yLabel, props.height],
  ]);

  useLayoutEffect(() => {
    const element = holder.current!;
    const made = new uPlot(options(latest, element.clientWidth), columns(props), element);
    plot.current = made;
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: made.height }));
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      made.destroy();
      hideTooltip();
    };
  }, [shape]);
  useLayoutEffect(() => plot.current!.setData(columns(props)), [x, ...series.map((each) => each.values)]);
  useLayoutEffect(() => {
    if (cursor !== undefined) mark(cursor);
  }, [cursor]);

  function mark(index: number | null) {
    const value = index === null ? undefined : x[index];
    plot.current!.setCursor({
      left: value === undefined ? -10 : plot.current!.valToPos(value, "x"),
      top: 10,
    });
  }

  function readOff(index: number | null | undefined, pointer: { clientX: number; clientY: number }) {
    props.onCursor?.(index ?? null);
    if (index == null) return hideTooltip();
    const rows = series.map(({ label, values }) => {
      const value = values[index];
      return [label, value == null ? null : formatPrecise(value, Math.abs(value) < 100 ? 3 : 5)] as const;
    });
    showTooltip(
      pointer,
      <>
        <strong>{describeX(props, x[index]!)}</strong>
        <Facts rows={rows} />
      </>,
    );
  }

  function step(event: KeyboardEvent) {
    const { over, cursor } = plot.current!;
    const at = cursor.idx ?? -1;
    const wanted = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: x.length }[event.key];
    if (wanted === undefined || !x.length) return;
    event.preventDefault();
    const index = Math.min(Math.max(wanted, 0), x.length - 1);
    mark(index);
    const box = over.getBoundingClientRect();
    readOff(index, { clientX: box.left + cursor.left!, clientY: box.top + box.height / 2 });
  }

  const leave = () => readOff(null, { clientX: 0, clientY: 0 });
  return (
    <div class="chart">
      <div
        ref={holder}
        role="img"
        aria-label={label}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys read off its values
        tabIndex={0}
        onKeyDown={step}
        onBlur={leave}
        onMouseMove={(event) => readOff(plot.current!.cursor.idx, event)}
        onMouseLeave={leave}
      />
      {series.length > 1 && (
        <ul class="chart-key">
          {series.map((each, index) => (
            <li key={each.label}>
              <span class="swatch" style={{ background: colorAt(series, index) }} />
              {each.label}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
