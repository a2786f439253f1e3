import { formatFor } from "./format";
import { NO_VALUE, type Scale } from "./ramps";

interface SwatchesProps {
  title: string;
  /** A small map lays `ordered` items out as a strip, and leaves out what comes `after` their labels. */
  items: { color: string; label: string; after?: string }[];
  ordered?: boolean;
}

export function Swatches({ title, items, ordered }: SwatchesProps) {
  return (
    <figure class={ordered ? "legend ordered" : "legend"} aria-label="Legend">
      <figcaption>{title}</figcaption>
      <ul>
        {items.map(({ color, label, after }) => (
          <li key={color + label}>
            <span class="swatch" style={{ background: color }} />
            <span>
              {label}
              {after && <span class="after">{after}</span>}
            </span>
          </li>
        ))}
      </ul>
    </figure>
  );
}

interface LegendProps {
  title: string;
  scale: Scale;
  format?: (value: number) => string;
  /** The values are whole numbers, so a class ends one below the next. */
  whole?: boolean;
  /** What grey means, where some things have no value. */
  missing?: string;
}

/** The classes of a scale, highest first. */
export function Legend({ title, scale, format, whole, missing }: LegendProps) {
  format ??= formatFor([scale.min, ...scale.breaks]);
  const items = scale.colors.map((color, index) => {
    const cut = scale.breaks[index];
    const low = format(scale.breaks[index - 1] ?? scale.min);
    const high = format(cut === undefined ? scale.max : cut - (whole ? 1 : 0));
    return { color, label: low, after: low === high ? "" : ` to ${high}` };
  });
  items.reverse();
  if (missing) items.push({ color: NO_VALUE, label: missing, after: "" });
  return <Swatches ordered title={title} items={items} />;
}
