import type { Map as MapLibre } from "maplibre-gl";
import { useRef, useState } from "preact/hooks";
import { METHODS, type Method } from "../../shared/classes";
import { Button, Segmented, Select } from "../../shared/controls";
import { counted } from "../../shared/format";
import { fitTo, MapView, type Viewport } from "../../shared/map/MapView";
import type { Bounds } from "../../shared/map/view";
import { Problem } from "../../shared/notices";
import { type Ramp, SEQUENTIAL } from "../../shared/ramps";
import { useResource } from "../../shared/resource";
import { Link, setParams, urlParam } from "../../shared/url";
import { addressOf, channelParam } from "../addresses";
import { ChannelSelect, chosenTime, TimeSelect, UserSelect, userParam } from "../filters";
import { useLive } from "../live";
import { usePoint } from "../points/PointDetails";
import { type Channel, isAside, mainChannel, numeric, read, useReading } from "../readings";
import type { Feed } from "../server";
import { FeedSelect, WithFeed } from "../WithFeed";
import { narrow } from "./bulk";
import { CellLayers, FINENESS, VIEWS, type View } from "./CellLayers";
import { Inspector } from "./Inspector";
import { Mark, Outline } from "./marks";
import { TagCloud } from "./TagCloud";

const viewParam = urlParam<View>("view", "clusters", Object.keys(VIEWS) as View[]);
const methodParam = urlParam<Method>("classes", "quantile", Object.keys(METHODS) as Method[]);
const rampParam = urlParam<Ramp>("colours", "magma", SEQUENTIAL);
const tagParam = urlParam("tag");
const boxParam = urlParam("box");
const pointParam = urlParam("point");
const cameraParam = urlParam("at");
const NO_CHANNEL = "(none)";
const FINEST_LEVEL = 24;
const SURVEY_LEVEL = 16;

/** The part of the world in a viewport. One that reaches over the date line takes all longitudes. */
function onEarth([west, south, east, north]: Bounds): Bounds {
  return west < -180 || east > 180 ? [-180, south, 180, north] : [west, south, east, north];
}

function parseBox(text: string): Bounds | null {
  const numbers = text.split(",").map(Number.parseFloat);
  return numbers.length === 4 && numbers.every(Number.isFinite) ? (numbers as Bounds) : null;
}

/** What most points measure. In a feed of bare tracks, or of all sorts, the map starts by counting points. */
function subject(channels: Channel[], points: number): string {
  const main = mainChannel(channels);
  return main && !isAside(main.name) && main.count >= points / 2 ? main.name : NO_CHANNEL;
}

export default function MapPage() {
  return <WithFeed>{(feed) => <FeedMap feed={feed} />}</WithFeed>;
}

function FeedMap({ feed }: { feed: Feed }) {
  const live = useLive(feed.name);
  const [edits, setEdits] = useState(0);
  const pulse = live.pulse.value + edits;
  const [viewport, setViewport] = useState<Viewport | null>(null);
  const map = useRef<MapLibre | null>(null);

  const overview = useReading(feed.name, "overview", { user: userParam.value }, pulse);
  const channels = useReading(feed.name, "channels", {}, pulse);
  const choices = numeric(channels.data?.channels);
  // The first of each stays, so that arriving points neither move the map nor change its subject.
  const first = useRef<{ bounds?: Bounds | null; channel?: string }>({}).current;
  first.bounds ??= overview.data?.bounds;
  if (overview.data?.points && channels.data?.channels.length)
    first.channel ??= subject(choices, overview.data.points);
  const start = useResource(
    first.bounds
      ? (signal) =>
          narrow(
            first.bounds!,
            async (box) =>
              (
                await read(
                  feed.name,
                  "cells",
                  { user: userParam.value, box: box.join(), level: SURVEY_LEVEL },
                  signal,
                )
              ).cells,
          )
      : null,
    [],
  );
  const channel = choices.find(({ name }) => name === (channelParam.value || first.channel));

  const filter = { user: userParam.value, ...chosenTime() };
  const shown = { ...filter, channel: channel?.name, tag: tagParam.value };
  const placed = start.data || start.error || cameraParam.value;
  const box = viewport && channels.data && placed && onEarth(viewport.bounds).join();
  const zoom = viewport?.zoom ?? 0;
  const level = Math.min(Math.max(Math.floor(zoom) + FINENESS[viewParam.value], 0), FINEST_LEVEL);
  const cells = useReading(feed.name, "cells", box ? { ...shown, box, level } : null, pulse);
  const tags = useReading(feed.name, "tags", box ? { ...filter, box, limit: 40 } : null, pulse);
  const point = usePoint(feed, pointParam.value);

  const picked = parseBox(boxParam.value);
  const pick = (bounds: Bounds) => setParams({ box: bounds.join(), point: null }, { push: true });
  const inView = cells.data?.cells.reduce((sum, { count }) => sum + count, 0);
  const everything = overview.data?.bounds;
  const failed = [overview, channels, cells, tags].find(({ error }) => error);

  return (
    <div class="map-page">
      <h1 class="unseen">Map of {feed.name}</h1>
      <div class="map-area">
        <MapView
          label={`Map of ${feed.name}`}
          fit={start.error ? first.bounds : start.data}
          camera={cameraParam}
          onMove={setViewport}
          onReady={(made) => Object.assign(map, { current: made })}
        >
          <CellLayers
            view={viewParam.value}
            cells={cells.data?.cells ?? []}
            level={cells.data?.level ?? level}
            unit={cells.data?.unit ?? null}
            zoom={zoom}
            channel={channel}
            method={methodParam.value}
            ramp={rampParam.value}
            onPick={pick}
          />
          {picked && <Outline bounds={picked} />}
          {point.data?.lat != null && point.data.lon != null && (
            <Mark lon={point.data.lon} lat={point.data.lat} />
          )}
          <div class="map-corner top-left">
            <p class="row">
              <span class={live.connected.value ? "live on" : "live"}>
                {live.connected.value ? "Live" : "Not live"}
              </span>
              {inView !== undefined && <span>{counted(inView, "point")} in view</span>}
            </p>
            {failed && <Problem error={failed.error} retry={() => setEdits(edits + 1)} />}
            {overview.data && !everything && <NothingYet feed={feed} points={overview.data.points} />}
          </div>
        </MapView>
      </div>
      {(picked || pointParam.value) && (
        <Inspector
          feed={feed}
          list={picked && { ...shown, box: picked.join() }}
          point={pointParam.value ? point : null}
          channels={channels.data?.channels ?? []}
          channel={channel}
          edits={edits}
          onOpen={(id) => pointParam.set(id, { push: true })}
          onChanged={() => setEdits(edits + 1)}
          onClose={() => setParams({ box: null, point: null }, { push: true })}
        />
      )}
      <aside class="side stack" aria-label="What the map shows">
        <Segmented
          hideLabel
          label="Show as"
          value={viewParam.value}
          options={VIEWS}
          onChange={viewParam.set}
        />
        <FeedSelect feed={feed} />
        <ChannelSelect
          channels={choices}
          value={channel?.name ?? NO_CHANNEL}
          first={[[NO_CHANNEL, "Count all points"]]}
        />
        <TimeSelect />
        <UserSelect />
        <div class="row">
          <Button
            small
            disabled={!everything}
            onClick={() => map.current && fitTo(map.current, everything!, true)}
          >
            Zoom to all
          </Button>
          <Button small disabled={!inView} onClick={() => pick(onEarth(viewport!.bounds))}>
            List points in view
          </Button>
        </div>
        <section class="stack tight" aria-label="Tags">
          <h2>Tags</h2>
          {tags.data && <TagCloud tags={tags.data.tags} chosen={tagParam.value} onChoose={tagParam.set} />}
        </section>
        <details>
          <summary>Colours</summary>
          <div class="stack">
            <Select label="Classes" value={methodParam.value} options={METHODS} onChange={methodParam.set} />
            <Select label="Palette" value={rampParam.value} options={SEQUENTIAL} onChange={rampParam.set} />
          </div>
        </details>
      </aside>
    </div>
  );
}

function NothingYet({ feed, points }: { feed: Feed; points: number }) {
  if (points) {
    return (
      <p>
        None of the {counted(points, "point")} has a place. A{" "}
        <Link href={addressOf("dashboards")}>dashboard</Link> can show them.
      </p>
    );
  }
  return (
    <p>
      No points yet. They appear here as they arrive.{" "}
      {feed.can_write && (
        <>
          <Link href={addressOf("record")}>Record one</Link>,{" "}
          <Link href={addressOf("tokens")}>connect a device</Link> or{" "}
          <Link href={addressOf("data")}>import a file</Link>.
        </>
      )}
    </p>
  );
}
