import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, Checkbox, Input, Segmented } from "../../shared/controls";
import { formatDistance } from "../../shared/format";
import { Problem, Spinner } from "../../shared/notices";
import { useAction } from "../../shared/resource";
import { checkedTags, splitTags } from "../points/tagText";
import { type Draft, draft } from "./draft";
import { likeness } from "./loudness";
import type { Measurement } from "./outbox";
import type { Place } from "./sensors";

/** WideNoise's four scales. Each is stored from 0, its first word, to 1, its last. */
const PERCEPTIONS = {
  feeling: ["How do you like it?", "Love it", "Hate it"],
  disturbance: ["What is it like here?", "Calm", "Hectic"],
  isolation: ["Who is around?", "Alone", "Social"],
  artificiality: ["What makes the sound?", "Nature", "Man-made"],
} as const;
const STEPS = [0, 1, 2, 3, 4].map((step) => [String(step / 4), String(step + 1)] as const);
const COMMON_TAGS = ["traffic", "voices", "music", "birds", "construction", "aircraft", "indoors"];

interface DescribeProps {
  unsaved: Draft;
  /** Undefined while it is being found. */
  place: Place | null | undefined;
  onDone: (measurement: Measurement | null) => void;
}

function verdict({ level, guess }: Measurement): string {
  const like = `Like ${likeness(level)}.`;
  if (guess === undefined) return like;
  const off = guess - Math.round(level);
  return `${like} You guessed ${guess}\u00a0dB, ${off ? `${Math.abs(off)} ${off > 0 ? "more" : "less"}` : "exactly that"}.`;
}

/** A measurement's result, and what the person adds to it. */
export function Describe({ unsaved, place, onDone }: DescribeProps) {
  const { measurement, typedTags, withPlace } = unsaved;
  function change(fields: Partial<Draft>) {
    draft.value = { ...unsaved, ...fields };
  }
  function perceive(name: string, step?: string) {
    const { [name]: _, ...perceptions } = measurement.perceptions;
    if (step) perceptions[name] = Number(step);
    change({ measurement: { ...measurement, perceptions } });
  }
  const setTyped = (typedTags: string) => change({ typedTags });
  const result = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => result.current!.focus(), []);
  const tags = splitTags(typedTags);
  const toggle = (tag: string) =>
    setTyped((tags.includes(tag) ? tags.filter((each) => each !== tag) : [...tags, tag]).join(", "));
  const save = useAction(() =>
    onDone({ ...measurement, ...(withPlace && place), tags: checkedTags(typedTags) }),
  );
  return (
    <>
      <div class="verdict" ref={result} tabIndex={-1}>
        <p class="reading">
          <strong>{Math.round(measurement.level)}</strong> dB(A)
        </p>
        <span class="badge warning">Uncalibrated</span>
        <p>{verdict(measurement)}</p>
        <small>Phones differ by 10 dB and more, so this is no proof of a noise level.</small>
      </div>
      {Object.entries(PERCEPTIONS).map(([name, [question, low, high]]) => (
        <Segmented
          key={name}
          label={question}
          hint={
            <span class="row spread">
              <span>1: {low}</span>
              <span>5: {high}</span>
            </span>
          }
          value={String(measurement.perceptions[name])}
          options={STEPS}
          onChange={(step) => perceive(name, step)}
          onClear={() => perceive(name)}
        />
      ))}
      <div class="stack tight">
        <Input
          label="Tags"
          placeholder="With commas between them"
          autocapitalize="none"
          value={typedTags}
          onChange={setTyped}
        />
        <div class="row">
          {COMMON_TAGS.map((tag) => (
            <Button key={tag} small aria-pressed={tags.includes(tag)} onClick={() => toggle(tag)}>
              {tag}
            </Button>
          ))}
        </div>
      </div>
      {place && (
        <Checkbox
          label={`Add my position, to within ${formatDistance(Math.ceil(place.accuracy))}`}
          checked={withPlace}
          onChange={(withPlace) => change({ withPlace })}
        />
      )}
      {place === null && (
        <p class="notice warning">Your position is unknown, so this will not be on the map.</p>
      )}
      {place === undefined && (
        <p class="row muted">
          <Spinner label="Finding your position" /> Finding your position
        </p>
      )}
      <Problem error={save.error} />
      <Button kind="primary" large onClick={save.run}>
        {place && withPlace ? "Save" : "Save without a position"}
      </Button>
      <Button kind="quiet" onClick={() => onDone(null)}>
        Discard
      </Button>
    </>
  );
}
