import { formatFor } from "./format";
import type { Scale } from "./ramps";

interface SwatchesProps {
  title: string;
  /** A small map lays them out as a strip, and leaves out what comes `after` their labels. */
  items: { color: string; label: string; after?: string }[];
}

export function Swatches({ title, items }: SwatchesProps) {
  return (
    <figure class="legend ordered" aria-label="Legend">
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
  /** The values are whole numbers, so a class ends one below the next. */
  whole?: boolean;
}

/** The classes of a scale, highest first. */
export function Legend({ title, scale, whole }: LegendProps) {
  const format = formatFor([scale.min, ...scale.breaks]);
  const items = scale.colors.map((color, index) => {
    const cut = scale.breaks[index];
    const low = format(scale.breaks[index - 1] ?? scale.min);
    const high = format(cut === undefined ? scale.max : cut - (whole ? 1 : 0));
    return { color, label: low, after: low === high ? "" : ` to ${high}` };
  });
  return <Swatches title={title} items={items.reverse()} />;
}
