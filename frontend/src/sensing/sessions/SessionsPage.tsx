import { useState } from "preact/hooks";
import { Button } from "../../shared/controls";
import { formatDateTime, formatDuration, formatNumber } from "../../shared/format";
import { Empty, Loaded } from "../../shared/notices";
import { changed, Link, urlParam } from "../../shared/url";
import { chosenTime, TimeSelect, UserSelect, userParam } from "../filters";
import { Page } from "../layout";
import { type Selection, senderName, useReading } from "../readings";
import type { Feed } from "../server";
import { FeedSelect, WithFeed } from "../WithFeed";
import { SessionView } from "./SessionView";

const sessionParam = urlParam("session");
const PER_PAGE = 25;

export default function SessionsPage() {
  const id = sessionParam.value;
  return (
    <WithFeed>
      {(feed) => (id ? <SessionView key={id} feed={feed} id={id} /> : <Sessions feed={feed} />)}
    </WithFeed>
  );
}

function Sessions({ feed }: { feed: Feed }) {
  const selection = { user: userParam.value, ...chosenTime() };
  return (
    <Page
      title="Sessions"
      lead="A session is what one device recorded under one name, or else without a long pause."
    >
      <div class="row fields filters">
        <FeedSelect feed={feed} />
        <TimeSelect />
        <UserSelect />
      </div>
      <SessionTable key={JSON.stringify(selection)} feed={feed} selection={selection} />
    </Page>
  );
}

function SessionTable({ feed, selection }: { feed: Feed; selection: Selection }) {
  const [cursors, setCursors] = useState<string[]>([]);
  const page = useReading(feed.name, "sessions", { ...selection, limit: PER_PAGE, cursor: cursors.at(-1) });
  return (
    <Loaded from={page}>
      {({ sessions, next }) =>
        sessions.length ? (
          <>
            <div class="card scrolls flush">
              <table>
                <thead>
                  <tr>
                    <th>Start</th>
                    <th>Contributor</th>
                    <th class="wide-only">Source</th>
                    <th class="number wide-only">Duration</th>
                    <th class="number">Points</th>
                    <th class="wide-only">Tags</th>
                  </tr>
                </thead>
                <tbody>
                  {sessions.map((session) => (
                    <tr key={session.id}>
                      <td>
                        <Link href={changed({ session: session.id })}>{formatDateTime(session.start)}</Link>
                        {session.name && <div class="clipped muted">{session.name}</div>}
                      </td>
                      <td class="clipped">{senderName(session.user)}</td>
                      <td class="clipped wide-only muted">{session.source}</td>
                      <td class="number wide-only">{formatDuration((session.end - session.start) / 1000)}</td>
                      <td class="number">{formatNumber(session.count)}</td>
                      <td class="clipped wide-only">{session.tags.join(", ")}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
            {(next || cursors.length > 0) && (
              <div class="row">
                <Button
                  disabled={!cursors.length}
                  onClick={() => page.loading || setCursors(cursors.slice(0, -1))}
                >
                  Newer
                </Button>
                <Button disabled={!next} onClick={() => page.loading || setCursors([...cursors, next!])}>
                  Older
                </Button>
              </div>
            )}
          </>
        ) : (
          <Empty title="No sessions">Nothing was recorded that matches these choices.</Empty>
        )
      }
    </Loaded>
  );
}
