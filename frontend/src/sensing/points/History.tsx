import { formatDateTime, formatPrecise, formatSigned, withUnit } from "../../shared/format";
import { type Channel, type Extension, senderName, type Value } from "../readings";

export function describeValue(value: Value | null | undefined, channel?: Channel): string {
  return typeof value === "string" ? value : withUnit(value, channel?.unit, formatPrecise);
}

export const describePlace = (lat: number, lon: number) => `${lat.toFixed(5)}, ${lon.toFixed(5)}`;

function sentences({ tags, untag, values, offsets, lat, lon }: Extension): string[] {
  return [
    tags?.length && `Tagged ${tags.join(", ")}`,
    untag?.length && `Removed the tag ${untag.join(", ")}`,
    ...Object.entries(values ?? {}).map(([name, value]) =>
      value === null ? `Withdrew ${name}` : `Set ${name} to ${value}`,
    ),
    ...Object.entries(offsets ?? {}).map(([name, offset]) => `Shifted ${name} by ${formatSigned(offset)}`),
    lat != null && lon != null && `Moved to ${describePlace(lat, lon)}`,
  ].filter((sentence) => typeof sentence === "string");
}

/** Every tag and correction of a point or a session, newest first. */
export function History({ history, of }: { history: Extension[]; of: Extension["target"] }) {
  if (!history.length) return null;
  return (
    <section class="stack tight" aria-label="History">
      <h3>History</h3>
      <ol class="history">
        {[...history].reverse().map((entry, index) => (
          <li key={index}>
            {sentences(entry).join(". ")}
            {entry.target !== of && ` (the whole ${entry.target})`}
            {entry.note && <q>{entry.note}</q>}
            <small>
              {senderName(entry.author)} · {formatDateTime(entry.time)}
            </small>
          </li>
        ))}
      </ol>
    </section>
  );
}
