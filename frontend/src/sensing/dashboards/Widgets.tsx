import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Chart, type ChartProps } from "../../shared/Chart";
import { Button, Select } from "../../shared/controls";
import { formatMoment, formatPrecise, MINUTE } from "../../shared/format";
import { Empty, Loaded } from "../../shared/notices";
import { LENGTHS, PERIODS, type Period } from "../filters";
import { Card } from "../layout";
import { useLive } from "../live";
import { type Readings, useReading } from "../readings";

export interface Widget {
  id: string;
  kind: "live" | "history";
  title: string;
  feed: string;
  channel: string;
  source?: string | null;
  options: { period?: Period };
}

export interface Dashboard {
  id: string;
  name: string;
  shared: boolean;
  mine: boolean;
  widgets: Widget[];
}

const RECENT_MS = 15 * MINUTE;
// A line is drawn through short pauses, and broken at one that is this many times the usual.
const LONG_PAUSE = 5;

interface WidgetProps {
  widget: Widget;
  /** The chart's height. */
  height: number;
  actions?: ComponentChildren;
}

export function WidgetCard({ widget, height, actions }: WidgetProps) {
  const Body = widget.kind === "live" ? LiveBody : HistoryBody;
  return (
    <Card
      title={widget.title || widget.channel}
      lead={`${widget.channel} in the feed ${widget.feed}${widget.source ? `, from ${widget.source}` : ""}`}
    >
      <Body key={JSON.stringify(widget)} widget={widget} height={height} />
      {actions && <div class="row bottom widget-actions">{actions}</div>}
    </Card>
  );
}

function LiveBody({ widget: { feed, channel, source }, height }: WidgetProps) {
  const live = useLive(feed);
  const latest = useReading(feed, "latest", { channel, source }, live.pulse.value);
  const newest = latest.data?.latest.reduce<Readings["latest"]["latest"][number] | undefined>(
    (best, each) => (best && best.time >= each.time ? best : each),
    undefined,
  );
  const numbered = typeof newest?.value === "number";
  // The start moves a minute at a time, so that new values do not abort the request for the last ones.
  const start = newest && Math.floor((newest.time - RECENT_MS) / MINUTE) * MINUTE;
  const recent = useReading(
    feed,
    "series",
    numbered ? { channel, source, start, buckets: 180 } : null,
    newest?.time,
  );
  return (
    <Loaded from={latest}>
      {() =>
        newest ? (
          <>
            <div class="row spread">
              <p class="reading">
                <strong>
                  {typeof newest.value === "number" ? formatPrecise(newest.value, 5) : newest.value}
                </strong>{" "}
                {newest.unit}
              </p>
              <small class={live.connected.value ? "live on" : "live"}>
                {formatMoment(newest.time)}
                {!source && newest.source && ` · ${newest.source}`}
              </small>
            </div>
            {recent.data && <SeriesChart data={recent.data} channel={channel} height={height} />}
          </>
        ) : (
          <Empty title="Waiting for the first value" />
        )
      }
    </Loaded>
  );
}

function HistoryBody({ widget: { feed, channel, source, options }, height }: WidgetProps) {
  const [period, setPeriod] = useState<Period>(
    options.period && options.period in PERIODS ? options.period : "all",
  );
  const [part, setPart] = useState<{ start: number; end: number } | null>(null);
  const [minutes, setMinutes] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setMinutes((count) => count + 1), MINUTE);
    return () => clearInterval(timer);
  }, []);
  const series = useReading(
    feed,
    "series",
    { channel, source, buckets: 200, ...(part ?? { since: LENGTHS[period] }) },
    minutes,
  );
  const zoom = (from: number, to: number) => setPart({ start: Math.floor(from), end: Math.ceil(to) });
  return (
    <>
      <div class="row spread">
        {part ? (
          <Button onClick={() => setPart(null)}>Zoom out</Button>
        ) : (
          <Select hideLabel label="Period" value={period} options={PERIODS} onChange={setPeriod} />
        )}
        <small>
          Mean and range.<span class="wide-only"> Drag to zoom in.</span>
        </small>
      </div>
      <Loaded from={series}>
        {(data) =>
          data.series.length ? (
            <SeriesChart data={data} channel={channel} height={height} onRange={zoom} />
          ) : (
            <Empty title="No values in this time" />
          )
        }
      </Loaded>
    </>
  );
}

interface SeriesChartProps extends Pick<ChartProps, "height" | "onRange"> {
  data: Readings["series"];
  channel: string;
}

function SeriesChart({ data, channel, ...rest }: SeriesChartProps) {
  const { x, values, band } = useMemo(() => {
    const pauses = data.series.slice(1).map(({ time }, index) => time - data.series[index]!.time);
    const usual = [...pauses].sort((a, b) => a - b)[pauses.length >> 1] ?? 0;
    const rows = data.series.flatMap((row, index) => {
      const gap = { time: row.time + usual, mean: null, min: null, max: null };
      return (pauses[index] ?? 0) > LONG_PAUSE * usual ? [row, gap] : [row];
    });
    const band = { low: rows.map(({ min }) => min), high: rows.map(({ max }) => max) };
    return { x: rows.map(({ time }) => time), values: rows.map(({ mean }) => mean), band };
  }, [data]);
  return (
    <Chart
      label={`${channel} over time`}
      xScale="time"
      x={x}
      series={[{ label: channel, values, band }]}
      yLabel={data.unit || undefined}
      {...rest}
    />
  );
}
