import { Button } from "../../shared/controls";
import { formatDateTime } from "../../shared/format";
import { Card, Confirm } from "../layout";
import { unreachable, user } from "../visitor";
import { delivered, discard, type Entry, flush, retry, sending, waiting } from "./outbox";

function Described({ entry: { measurement, feed }, note }: { entry: Entry; note?: string }) {
  return (
    <div>
      <strong>{Math.round(measurement.level)} dB</strong>
      <small>
        {formatDateTime(measurement.time)} · {feed}
      </small>
      {note && <small class="failed">{note}</small>}
    </div>
  );
}

export function OutboxCard() {
  if (!waiting.value.length && !delivered.value.length) return null;
  const stuck = waiting.value.some(({ refusal }) => !refusal) && (!sending.value || !!unreachable.value);
  return (
    <Card
      title="Your measurements"
      lead={
        stuck && "Those that wait are safe on this device. They go out when this page is open and online."
      }
      actions={
        stuck && (
          <Button small busy={sending.value} onClick={flush}>
            Send now
          </Button>
        )
      }
    >
      <ul class="listed" aria-live="polite">
        {[...waiting.value].reverse().map((entry) => {
          const others = entry.user !== null && entry.user !== user.value?.name;
          const note = others ? `Sign in as ${entry.user} to send it.` : entry.refusal;
          return (
            <li key={entry.measurement.id}>
              <Described entry={entry} note={note} />
              {!note && <span class="badge warning">Waiting</span>}
              {note && !others && (
                <Button small onClick={() => retry(entry)}>
                  Try again
                </Button>
              )}
              {note && (
                <Confirm
                  small
                  action="Discard"
                  title="Discard this measurement?"
                  onConfirm={() => discard(entry)}
                >
                  <p>It has not reached the server.</p>
                </Confirm>
              )}
            </li>
          );
        })}
        {delivered.value.map((entry) => (
          <li key={entry.measurement.id}>
            <Described entry={entry} />
            <span class="badge">Sent</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
