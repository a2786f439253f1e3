import { counted } from "../../shared/format";
import type { Readings } from "../readings";

interface TagCloudProps {
  tags: Readings["tags"]["tags"];
  chosen: string;
  onChoose: (tag: string) => void;
}

/** Tags in alphabetical order, sized by their counts. A click filters by one, and another click ends that. */
export function TagCloud({ tags, chosen, onChoose }: TagCloudProps) {
  const all =
    !chosen || tags.some(({ tag }) => tag === chosen) ? [...tags] : [...tags, { tag: chosen, count: 0 }];
  if (!all.length) return <p class="muted">Nothing in view has a tag.</p>;
  const sizes = all.map(({ count }) => Math.log1p(count));
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const share = (count: number) => (most > least ? (Math.log1p(count) - least) / (most - least) : 0.3);
  return (
    <div class="cloud">
      {all
        .sort((a, b) => a.tag.localeCompare(b.tag))
        .map(({ tag, count }) => (
          <button
            key={tag}
            type="button"
            aria-pressed={tag === chosen}
            title={counted(count, "point")}
            style={{ fontSize: `${0.86 + 0.8 * share(count)}rem` }}
            onClick={() => onChoose(tag === chosen ? "" : tag)}
          >
            {tag}
          </button>
        ))}
    </div>
  );
}
