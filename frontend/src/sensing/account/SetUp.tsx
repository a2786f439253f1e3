import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { CopyBlock, Select, Tabs } from "../../shared/controls";
import { feedParam } from "../addresses";
import { path } from "../server";
import { feeds, user } from "../visitor";
import type { Scope } from "./TokensPage";

// OsmAnd fills in the braces.
const OSMAND_FIELDS = "?lat={0}&lon={1}&timestamp={2}&hdop={3}&altitude={4}&speed={5}&bearing={6}";
const SAMPLE = { timestamp: Date.now(), channels: { temperature: { value: 21.5 } } };

interface Guide {
  steps: string;
  fields: [label: string, text: string][];
}

function guides(token: string, scope: Scope, feed: string): Record<string, Guide> {
  const curl = `curl -H 'Authorization: Bearer ${token}'`;
  const reading: Guide = {
    steps: "This saves the feed's points as a table.",
    fields: [
      ["Command", `${curl} -o points.csv '${location.origin}${path`/feeds/${feed}/export`}?format=csv'`],
    ],
  };
  if (scope === "read") return { Script: reading };
  const packets = `${location.origin}${path`/packets`}?feeds=${feed}&source=my-sensor&type=generic`;
  const sending: Guide = {
    steps: "Post a list of readings. Times are milliseconds since 1970.",
    fields: [
      [
        "Command",
        `${curl} -H 'Content-Type: application/json' -d '${JSON.stringify([SAMPLE])}' '${packets}'`,
      ],
    ],
  };
  if (scope === "full") return { Sensor: sending, Script: reading };
  const tracker = location.origin + path`/t/${token}/osmand/${feed}`;
  return {
    OwnTracks: {
      steps:
        "In the app's settings (on Android, under Connection), choose the mode HTTP and enter these. Turn on Authentication if there is such a switch, and leave the encryption key empty.",
      fields: [
        ["URL", location.origin + path`/owntracks/${feed}`],
        ["User name", user.value?.name ?? ""],
        ["Password", token],
      ],
    },
    OsmAnd: {
      steps: "In the settings of the Trip recording plugin, turn on Online tracking, and enter this address.",
      fields: [["Web address", tracker + OSMAND_FIELDS]],
    },
    Traccar: {
      steps:
        "In Traccar Client's settings, enter this address. Any device identifier will do. Then turn on tracking.",
      fields: [["Server URL", tracker]],
    },
    Sensor: sending,
  };
}

/** What to type into each kind of client, with a new token filled in. */
export function SetUp({ token, scope }: { token: string; scope: Scope }) {
  const usable = feeds.value.filter((each) => (scope === "read" ? each.can_read : each.can_write));
  const names = usable.map(({ name }) => name);
  // A tracker shows where someone lives, so a closed feed comes first.
  const closed = usable.filter(({ read }) => read === "closed").map(({ name }) => name);
  const likely = closed.length ? closed : names;
  const [feed, setFeed] = useState(likely.find((name) => name === feedParam.value) ?? likely[0] ?? "");
  const guide = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    guide.current!.parentElement!.scrollIntoView({ block: "nearest" });
  }, []);
  const all = guides(token, scope, feed);
  const [client, setClient] = useState(Object.keys(all)[0]!);
  const { steps, fields } = all[client]!;
  return (
    <div class="stack" ref={guide}>
      {/^(localhost|127\.|\[::1\])/.test(location.hostname) && scope === "send" && (
        <p class="notice warning">
          A phone cannot reach {location.hostname}. Open this page at the server's public address first.
        </p>
      )}
      <CopyBlock label="Token" text={token} />
      {feed ? (
        <>
          <Select label="Feed" value={feed} options={names} onChange={setFeed} />
          {scope !== "read" && !closed.includes(feed) && (
            <p class="notice warning">
              Anyone can read {feed}, and would see the exact tracks that you send.
            </p>
          )}
          <Tabs label="Client" value={client} options={Object.keys(all)} onChange={setClient}>
            <div class="stack">
              <p>{steps}</p>
              {fields.map(([label, text]) => (
                <CopyBlock key={label} label={label} text={text} />
              ))}
            </div>
          </Tabs>
        </>
      ) : (
        <p class="notice warning">You have no feed to use it with yet. Start one, or ask to join one.</p>
      )}
    </div>
  );
}
