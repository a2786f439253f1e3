import { useMemo, useState } from "preact/hooks";
import { request } from "../../shared/api";
import { Chart } from "../../shared/Chart";
import { Form, Input } from "../../shared/controls";
import { counted, formatDateTime, formatDuration } from "../../shared/format";
import { Loaded } from "../../shared/notices";
import { useResource } from "../../shared/resource";
import { changed, Link } from "../../shared/url";
import { channelParam } from "../addresses";
import { ChannelSelect } from "../filters";
import { Card, Page } from "../layout";
import { useLive } from "../live";
import { History } from "../points/History";
import { rightsOver, Tags } from "../points/Tags";
import {
  type Change,
  type Channel,
  channelTitle,
  type Extension,
  mainChannel,
  numeric,
  type Point,
  type Session,
  senderName,
  useReading,
} from "../readings";
import { type Feed, path } from "../server";
import { Track } from "./Track";

interface FullSession extends Session {
  points: Point[];
  history: Extension[];
}

export function SessionView({ feed, id }: { feed: Feed; id: string }) {
  const address = path`/feeds/${feed.name}/sessions/${id}`;
  const pulse = useLive(feed.name).pulse.value;
  const loaded = useResource((signal) => request<FullSession>(address, { signal }), [], pulse);
  const channels = useReading(feed.name, "channels", {});
  async function extend(json: Change) {
    await request(`${address}/extensions`, { json });
    loaded.reload();
  }
  const session = loaded.data;
  const facts = session && [
    session.name,
    senderName(session.user),
    session.source,
    formatDuration((session.end - session.start) / 1000),
    counted(session.count, "point"),
  ];
  return (
    <Page
      title={session ? `Session of ${formatDateTime(session.start)}` : "Session"}
      lead={facts?.filter(Boolean).join(" · ")}
      actions={
        <Link class="button" href={changed({ session: null })}>
          All sessions
        </Link>
      }
    >
      <Loaded from={loaded}>
        {(session) => (
          <Loaded from={channels}>
            {({ channels }) => (
              <Recording feed={feed} session={session} channels={channels} extend={extend} />
            )}
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}

interface RecordingProps {
  feed: Feed;
  session: FullSession;
  channels: Channel[];
  extend: (change: Change) => Promise<void>;
}

function Recording({ feed, session, channels, extend }: RecordingProps) {
  const { points } = session;
  const [cursor, setCursor] = useState<number | null>(null);
  const present = useMemo(
    () => numeric(channels).filter(({ name }) => points.some((point) => Object.hasOwn(point.channels, name))),
    [points, channels],
  );
  const channel = present.find(({ name }) => name === channelParam.value) ?? mainChannel(present);
  const [times, values] = useMemo(() => {
    const values = points.map((point) => channel && point.channels[channel.name]);
    return [
      points.map(({ time }) => time),
      values.map((value) => (typeof value === "number" ? value : null)),
    ];
  }, [points, channel]);
  const rights = rightsOver(feed, session.user);
  return (
    <>
      <section class="card flush" aria-label="Track and chart">
        <Track points={points} values={values} channel={channel} cursor={cursor} onCursor={setCursor} />
        {channel && (
          <div class="stack padded">
            <div class="row fields filters">
              <ChannelSelect channels={present} value={channel.name} />
              {points.length < session.count && <small>Thinned to {counted(points.length, "point")}.</small>}
            </div>
            <Chart
              label={`${channel.name} over the session`}
              xScale="time"
              x={times}
              series={[{ label: channelTitle(channel), values }]}
              yLabel={channelTitle(channel)}
              height={180}
              cursor={cursor}
              onCursor={setCursor}
            />
          </div>
        )}
      </section>
      {(rights.tag || session.tags.length > 0 || session.history.length > 0) && (
        <Card title="About the whole session">
          <Tags tags={session.tags} rights={rights} extend={extend} />
          {rights.correct && channel && <Calibration channel={channel} extend={extend} />}
          <History history={session.history} of="session" />
        </Card>
      )}
    </>
  );
}

function Calibration({ channel, extend }: Pick<RecordingProps, "extend"> & { channel: Channel }) {
  const [offset, setOffset] = useState("");
  const [note, setNote] = useState("");
  async function save() {
    await extend({ offsets: { [channel.name]: Number(offset) }, note });
    setOffset("");
    setNote("");
  }
  return (
    <details>
      <summary>Correct this session</summary>
      <Form inline submit="Save correction" onSubmit={save}>
        <Input
          label={`Add to ${channelTitle(channel)}`}
          type="number"
          step="any"
          required
          value={offset}
          onChange={setOffset}
        />
        <Input label="Reason" value={note} onChange={setNote} />
      </Form>
    </details>
  );
}
