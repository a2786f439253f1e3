// What several panels are made of.
import type { ComponentChildren } from "preact";
import { webAddress } from "../../shared/api";
import { Button, Facts } from "../../shared/controls";
import { formatDuration } from "../../shared/format";
import { Problem } from "../../shared/notices";
import { selectState } from "../address";
import type { Job } from "../jobs";
import { pointedAt } from "../scene";
import type { State } from "../server";
import { valueText } from "../words";

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="stack" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

interface ProgressProps {
  job: Job<unknown>;
  label: string;
  retry?: () => void;
  /** Work that is mostly quick shows only once it is not, so that the controls below it stay put. */
  patient?: boolean;
}

/** A job's progress with a way to stop it, or why it has no result. */
export function Progress({ job, label, retry, patient }: ProgressProps) {
  const { running, cancelled, error } = job;
  if (patient && running?.seconds === 0) return null;
  if (running) {
    return (
      <div class="progress" role="status">
        <progress aria-label={label} value={running.share ?? undefined} />
        <Button small onClick={job.cancel}>
          Cancel
        </Button>
        <small>
          {running.seconds >= 1 && `${formatDuration(running.seconds)} · `}
          {running.progress || label}
        </small>
      </div>
    );
  }
  if (!cancelled) return <Problem error={error} retry={retry} />;
  return (
    <div class="notice" role="status">
      Cancelled. Nothing has changed.
      {retry && (
        <Button small onClick={retry}>
          Start again
        </Button>
      )}
    </div>
  );
}

/** A state's name, which marks it in the figure, and selects it when pressed. */
export function StateButton({ state, colour }: { state: State; colour?: string }) {
  const point = (index: number | null) => () => {
    pointedAt.value = index;
  };
  return (
    <button
      type="button"
      class="name"
      title={state.label}
      onMouseEnter={point(state.index)}
      onFocus={point(state.index)}
      onMouseLeave={point(null)}
      onBlur={point(null)}
      onClick={() => {
        pointedAt.value = null;
        selectState(state.id);
      }}
    >
      {colour && <span class="swatch" style={{ background: colour }} />}
      <span>{state.label}</span>
    </button>
  );
}

interface StateListProps<T> {
  label: string;
  states: T[];
  value: (state: T) => string;
  colour?: (state: T) => string | undefined;
}

export function StateList<T extends State>({ label, states, value, colour }: StateListProps<T>) {
  return (
    <ol class="rows" aria-label={label}>
      {states.map((state, at) => (
        <li key={`${at} ${state.id}`}>
          <StateButton state={state} colour={colour?.(state)} />
          <span class="number">{value(state)}</span>
        </li>
      ))}
    </ol>
  );
}

export function OutsideLink({ href, children }: { href: string; children: ComponentChildren }) {
  return (
    <a href={webAddress(href)} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** Columns with their values, as text. A web address is a link, which only a click follows. */
export function Attributes({ of }: { of: Record<string, unknown> }) {
  const shown = (value: unknown) => {
    const link = webAddress(value);
    return link ? (
      <OutsideLink href={link}>{link.replace(/^https?:\/\//, "")}</OutsideLink>
    ) : (
      valueText(value)
    );
  };
  return (
    <div class="attributes">
      <Facts rows={Object.entries(of).map(([name, value]) => [name, shown(value)])} />
    </div>
  );
}
