import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { Button, Field } from "../../shared/controls";
import { Problem, toast } from "../../shared/notices";
import { useAction } from "../../shared/resource";
import { Link } from "../../shared/url";
import { addressOf } from "../addresses";
import { Page } from "../layout";
import { type Feed, randomId } from "../server";
import { feeds, user } from "../visitor";
import { FeedSelect, WithFeed } from "../WithFeed";
import { Describe } from "./Describe";
import { draft, draftIn } from "./draft";
import { equivalentLevel, likeness } from "./loudness";
import { OutboxCard } from "./OutboxCard";
import { enqueue, type Measurement } from "./outbox";
import { listen, locate, type Place, SLICES_PER_SECOND } from "./sensors";

const SECONDS = 5;
const SLICES = SECONDS * SLICES_PER_SECOND;
const [QUIETEST, LOUDEST] = [20, 110];

// The draft's position may be found after a change of page.
const place = signal<Place | null | undefined>(undefined);
let running: AbortController | undefined;

export function RecordPage() {
  return (
    <>
      <WithFeed need="write">{(feed) => <Recorder feed={feed} />}</WithFeed>
      <div class="page narrow continued">
        <OutboxCard />
      </div>
    </>
  );
}

function Recorder({ feed }: { feed: Feed }) {
  const [guess, setGuess] = useState<number | undefined>(undefined);
  const [slices, setSlices] = useState<number[]>([]);
  useEffect(() => () => running?.abort(), []);

  const measure = useAction(async () => {
    const mine = new AbortController();
    running = mine;
    setSlices([]);
    draft.value = null;
    place.value = undefined;
    locate().then((found) => {
      if (running === mine) place.value = found;
    });
    const heard = await listen(SECONDS, mine.signal, setSlices);
    const measurement: Measurement = {
      id: randomId(),
      time: Date.now() - SECONDS * 1000,
      level: equivalentLevel(heard),
      samples: heard.map((slice) => equivalentLevel([slice])),
      duration: SECONDS,
      calibrated: false,
      guess,
      perceptions: {},
      tags: [],
    };
    const name = user.value?.name ?? null;
    draft.value = { measurement, feed: feed.name, user: name, typedTags: "", withPlace: true };
  });
  function finish(measurement: Measurement | null) {
    if (measurement) {
      enqueue(feed.name, measurement);
      toast("Saved. Thank you!");
    }
    scrollTo(0, 0);
    draft.value = null;
    setGuess(undefined);
  }

  const unsaved = draftIn(feed.name);
  const idle = !unsaved && !measure.busy;
  return (
    <Page narrow title="How loud is it here?" lead={idle && feed.description}>
      {idle && feeds.value.filter(({ can_write }) => can_write).length > 1 && (
        <FeedSelect feed={feed} need="write" />
      )}
      <section class="card stack roomy" aria-label="Measure">
        {unsaved ? (
          <Describe unsaved={unsaved} place={place.value} onDone={finish} />
        ) : measure.busy ? (
          <Listening slices={slices} onCancel={() => running?.abort()} />
        ) : (
          <>
            <Guess guess={guess} onChange={setGuess} />
            <Button kind="primary" large onClick={measure.run}>
              Measure for {SECONDS} seconds
            </Button>
            <Problem error={measure.error} />
            <small>Only the level is kept, and it is uncalibrated. No sound is recorded or sent.</small>
          </>
        )}
      </section>
      <small>
        You contribute to the feed {feed.name} {user.value ? `as ${user.value.name}` : "without a name"}.{" "}
        {feed.read === "open" ? "Anyone" : "Its members"} can see what you save, with its time and place.{" "}
        {!user.value && <Link href={addressOf("account")}>Claim or erase it later.</Link>}
      </small>
    </Page>
  );
}

function Guess({ guess, onChange }: { guess: number | undefined; onChange: (guess: number) => void }) {
  const said =
    guess === undefined ? "Move the slider to guess, or leave it." : `${guess} dB, like ${likeness(guess)}`;
  return (
    <Field label="Your guess">
      {(field) => (
        <>
          <input
            type="range"
            class={guess === undefined ? "unset" : undefined}
            min={QUIETEST}
            max={LOUDEST}
            value={guess ?? (QUIETEST + LOUDEST) / 2}
            aria-valuetext={said}
            onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
            {...field}
          />
          <span class="muted">{said}</span>
        </>
      )}
    </Field>
  );
}

function Listening({ slices, onCancel }: { slices: number[]; onCancel: () => void }) {
  const height = (slice: number) =>
    Math.min(100, (100 * (equivalentLevel([slice]) - QUIETEST)) / (LOUDEST - QUIETEST));
  return (
    <>
      <p class="verdict">Listening. Hold still, and keep the microphone clear.</p>
      <div
        class="meter"
        role="progressbar"
        aria-label="Measuring"
        aria-valuenow={slices.length}
        aria-valuemax={SLICES}
      >
        {Array.from({ length: SLICES }, (_, index) => {
          const slice = slices[index];
          return (
            <span
              key={index}
              class={slice === undefined ? "ahead" : ""}
              style={{ height: `${Math.max(4, height(slice ?? 0))}%` }}
            />
          );
        })}
      </div>
      <Button onClick={onCancel}>Cancel</Button>
    </>
  );
}
