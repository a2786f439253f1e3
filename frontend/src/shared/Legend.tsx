import { formatCompact } from "./format";
import { NO_VALUE, type Scale } from "./ramps";

interface SwatchesProps {
  title: string;
  items: { color: string; label: string }[];
}

export function Swatches({ title, items }: SwatchesProps) {
  return (
    <figure class="legend" aria-label="Legend">
      <figcaption>{title}</figcaption>
      <ul>
        {items.map(({ color, label }) => (
          <li key={color + label}>
            <span class="swatch" style={{ background: color }} />
            {label}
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
export function Legend({ title, scale, format = formatCompact, whole, missing }: LegendProps) {
  const items = scale.colors.map((color, index) => {
    const cut = scale.breaks[index];
    const low = format(scale.breaks[index - 1] ?? scale.min);
    const high = format(cut === undefined ? scale.max : cut - (whole ? 1 : 0));
    return { color, label: low === high ? low : `${low} to ${high}` };
  });
  items.reverse();
  if (missing) items.push({ color: NO_VALUE, label: missing });
  return <Swatches title={title} items={items} />;
}
