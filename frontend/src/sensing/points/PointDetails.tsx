import { useState } from "preact/hooks";
import { request } from "../../shared/api";
import { Facts, Form, Input, Select } from "../../shared/controls";
import { formatMoment } from "../../shared/format";
import { Loaded } from "../../shared/notices";
import { type Resource, useResource } from "../../shared/resource";
import { Link } from "../../shared/url";
import { addressOf } from "../addresses";
import { type Change, type Channel, channelOrder, type Extension, type Point, senderName } from "../readings";
import { type Feed, path } from "../server";
import { describePlace, describeValue, History } from "./History";
import { rightsOver, Tags } from "./Tags";

export interface FullPoint extends Point {
  original: Pick<Point, "lat" | "lon" | "channels">;
  history: Extension[];
}

// A spectrum has dozens of channels, which would push the rest out of sight.
const MOST_AT_FIRST = 8;
const PLACE = "(place)";

export function usePoint(feed: Feed, id: string): Resource<FullPoint> {
  return useResource(id ? (signal) => request(path`/feeds/${feed.name}/points/${id}`, { signal }) : null, [
    id,
  ]);
}

const placeOf = ({ lat, lon }: Pick<Point, "lat" | "lon">) =>
  lat === null || lon === null ? "none" : describePlace(lat, lon);

function Corrected({ now, was }: { now: string; was: string }) {
  return (
    <>
      {now !== was && <del title="As it was sent">{was}</del>} {now}
    </>
  );
}

interface PointDetailsProps {
  feed: Feed;
  point: Resource<FullPoint>;
  channels: Channel[];
  /** The channel to list first. */
  first?: string;
  onChanged: () => void;
}

export function PointDetails({ feed, point: resource, channels, first, onChanged }: PointDetailsProps) {
  function show(point: FullPoint) {
    async function extend(json: Change) {
      await request(path`/feeds/${feed.name}/points/${point.id}/extensions`, { json });
      resource.reload();
      onChanged();
    }
    const rights = rightsOver(feed, point.user);
    const names = Object.keys({ ...point.original.channels, ...point.channels }).sort(
      (a, b) => Number(b === first) - Number(a === first) || channelOrder(a, b),
    );
    const values = names.map((name) => {
      const channel = channels.find((each) => each.name === name);
      const [now, was] = [point, point.original].map((each) => describeValue(each.channels[name], channel));
      return [name, <Corrected key={name} now={now!} was={was!} />] as const;
    });
    return (
      <div key={point.id} class="stack">
        <Facts
          rows={[
            ["Time", formatMoment(point.time)],
            ["Place", <Corrected key="place" now={placeOf(point)} was={placeOf(point.original)} />],
            ["Contributor", senderName(point.user)],
            ["Source", point.source],
          ]}
        />
        <Link href={addressOf("sessions", { session: point.id })}>Open its session</Link>
        {names.length > 0 && (
          <section class="stack tight" aria-label="Values">
            <h3>Values</h3>
            <Facts rows={values.slice(0, MOST_AT_FIRST)} />
            {values.length > MOST_AT_FIRST && (
              <details>
                <summary>{values.length - MOST_AT_FIRST} more</summary>
                <Facts rows={values.slice(MOST_AT_FIRST)} />
              </details>
            )}
          </section>
        )}
        <Tags tags={point.tags} rights={rights} extend={extend} />
        {rights.correct && <Correction point={point} names={names} extend={extend} />}
        <History history={point.history} of="point" />
      </div>
    );
  }
  return <Loaded from={resource}>{show}</Loaded>;
}

function Correction(props: { point: FullPoint; names: string[]; extend: (change: Change) => Promise<void> }) {
  const [name, setName] = useState(props.names[0] ?? PLACE);
  const [typed, setTyped] = useState({ value: "", lat: "", lon: "", note: "" });
  const bind = (field: keyof typeof typed) => ({
    value: typed[field],
    onChange: (text: string) => setTyped({ ...typed, [field]: text }),
  });
  const textual = typeof props.point.original.channels[name] === "string";
  async function save() {
    const value = typed.value === "" ? null : textual ? typed.value : Number(typed.value);
    const change =
      name === PLACE ? { lat: Number(typed.lat), lon: Number(typed.lon) } : { values: { [name]: value } };
    await props.extend({ ...change, note: typed.note });
    setTyped({ value: "", lat: "", lon: "", note: "" });
  }
  return (
    <details>
      <summary>Correct this point</summary>
      <Form
        submit={name !== PLACE && !typed.value ? "Withdraw the value" : "Save correction"}
        onSubmit={save}
      >
        <Select
          label="What"
          value={name}
          options={[...props.names, [PLACE, "Its place"]]}
          onChange={setName}
        />
        {name === PLACE ? (
          <div class="row fields">
            <Input label="Latitude" type="number" step="any" min={-90} max={90} required {...bind("lat")} />
            <Input
              label="Longitude"
              type="number"
              step="any"
              min={-180}
              max={180}
              required
              {...bind("lon")}
            />
          </div>
        ) : (
          <Input label="Right value" type={textual ? "text" : "number"} step="any" {...bind("value")} />
        )}
        <Input label="Reason" hint="What was sent stays in the history." {...bind("note")} />
      </Form>
    </details>
  );
}
