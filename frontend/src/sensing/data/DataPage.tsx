import { useState } from "preact/hooks";
import { messageOf, request, withQuery } from "../../shared/api";
import { CopyBlock, Field } from "../../shared/controls";
import { counted, formatDateTime } from "../../shared/format";
import { Loaded, Spinner } from "../../shared/notices";
import { Link } from "../../shared/url";
import { addressOf } from "../addresses";
import { chosenTime, TimeSelect, UserSelect, userParam } from "../filters";
import { Card, Page } from "../layout";
import { resolved, useReading } from "../readings";
import { type Feed, path } from "../server";
import { senderHeaders, user } from "../visitor";
import { FeedSelect, WithFeed } from "../WithFeed";
import { contentOf, type Recording, recordingsOf } from "./recordings";

const FORMATS = { csv: "CSV", geojson: "GeoJSON", parquet: "Parquet" };

interface Upload {
  name: string;
  outcome?: string;
  failed?: boolean;
}

export function DataPage() {
  return (
    <WithFeed need="either">
      {(feed) => (
        <Page narrow title="Import and export">
          <div class="row fields filters">
            <FeedSelect feed={feed} need="either" />
          </div>
          {feed.can_write && <Import feed={feed} />}
          {feed.can_read && <Export feed={feed} />}
          {feed.can_write && user.value && <Failures feed={feed} />}
        </Page>
      )}
    </WithFeed>
  );
}

async function upload(feed: Feed, recording: Recording): Promise<Upload> {
  const { file } = recording;
  try {
    const { points, failed, failures } = await request<{
      points: number;
      failed: number;
      failures: { reason: string }[];
    }>(path`/imports/${feed.name}`, {
      query: { filename: file.name },
      body: await contentOf(recording),
      headers: await senderHeaders(),
    });
    const faults = failures[0] ? `, ${counted(failed, "record")} unusable: ${failures[0].reason}` : "";
    return { name: file.name, outcome: counted(points, "point") + faults, failed: !points };
  } catch (error) {
    return { name: file.name, outcome: messageOf(error), failed: true };
  }
}

function Import({ feed }: { feed: Feed }) {
  const [uploads, setUploads] = useState<Upload[]>([]);
  const left = uploads.filter(({ outcome }) => !outcome).length;
  const failed = uploads.filter(({ failed }) => failed).length;
  async function take(input: HTMLInputElement) {
    const recordings = await recordingsOf([...(input.files ?? [])]);
    input.value = "";
    const waiting = recordings.map(({ file }) => ({ name: file.name }));
    setUploads((old) => [...waiting, ...old]);
    for (const [index, recording] of recordings.entries()) {
      const done = await upload(feed, recording);
      setUploads((old) => old.map((each) => (each === waiting[index] ? done : each)));
    }
  }
  return (
    <Card
      title="Import"
      lead="GPX tracks, alone or in a zip, and NoiseCapture's zip or GeoJSON files. A file that you import twice counts once."
    >
      <Field
        label="Files"
        hint="Choose them, or drop them on the box. Take each track's meta.properties along, if it has one."
      >
        {(field) => (
          <input
            class="drop"
            type="file"
            multiple
            onChange={(event) => take(event.currentTarget)}
            {...field}
          />
        )}
      </Field>
      {uploads.length > 1 && (
        <p role="status">
          {counted(uploads.length - left - failed, "file")} imported{failed > 0 && `, ${failed} refused`}
          {left > 0 && `, ${left} to go. Keep this page open`}.
        </p>
      )}
      {uploads.length > 0 && (
        <ul class="listed tall" aria-label="Imported files">
          {uploads.map(({ name, outcome, failed }, index) => (
            <li key={uploads.length - index}>
              <div>
                <strong>{name}</strong>
                <small class={failed ? "failed" : undefined}>{outcome}</small>
              </div>
              {!outcome && <Spinner label="Importing" />}
            </li>
          ))}
        </ul>
      )}
      {feed.can_read && uploads.some(({ outcome, failed }) => outcome && !failed) && (
        <Link href={addressOf("map", { feed: feed.name })}>See them on the map</Link>
      )}
    </Card>
  );
}

function Export({ feed }: { feed: Feed }) {
  const query = resolved({ user: userParam.value, ...chosenTime() });
  const code = [
    "import trailwise as tw",
    `server = "${location.origin}"`,
    "points = tw.sensing.read_feed(",
    `    "${feed.name}", server=server${feed.read === "open" ? "" : ', token="YOUR TOKEN"'})`,
    "trails = tw.Trails.from_points(",
    '    points, tw.geo.Grid("200m"), trail="session")',
  ].join("\n");
  return (
    <Card title="Export" lead="One row for each point, with its corrections applied.">
      <div class="row fields">
        <TimeSelect />
        <UserSelect />
      </div>
      <div class="row">
        {Object.entries(FORMATS).map(([format, name]) => (
          // A link lets the browser write a large export straight to disk.
          <a
            key={format}
            class="button"
            download={`${feed.name}.${format}`}
            href={withQuery(path`/feeds/${feed.name}/export`, { ...query, format })}
          >
            Download {name}
          </a>
        ))}
      </div>
      <CopyBlock label="Or read it in Python" text={code} />
    </Card>
  );
}

function Failures({ feed }: { feed: Feed }) {
  const list = useReading(feed.name, "failures", { limit: 50 });
  if (!list.data?.failures.length && !list.error) return null;
  return (
    <Card
      title="Unusable records"
      lead="They are kept as they were sent, and hold nothing else up. Newest first."
    >
      <Loaded from={list}>
        {({ failures }) => (
          <ul class="listed tall">
            {failures.map(({ submission, record, reason, source, received }) => (
              <li key={`${submission} ${record}`}>
                <div>
                  {reason}
                  <small>{[source, formatDateTime(received)].filter(Boolean).join(" · ")}</small>
                </div>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}
