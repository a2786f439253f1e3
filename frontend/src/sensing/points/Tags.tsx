import { useState } from "preact/hooks";
import { Form, Input } from "../../shared/controls";
import { Problem } from "../../shared/notices";
import { useAction } from "../../shared/resource";
import type { Change } from "../readings";
import type { Feed } from "../server";
import { user } from "../visitor";
import { checkedTags } from "./tagText";

/** What the visitor may do to something that `sender` sent. The server has the last word. */
export function rightsOver(feed: Feed, sender: string | null) {
  const correct = feed.role === "owner" || (feed.can_write && sender === user.value?.name);
  return { correct, tag: correct || feed.role === "member" };
}

interface TagsProps {
  tags: string[];
  rights: ReturnType<typeof rightsOver>;
  extend: (change: Change) => Promise<void>;
}

export function Tags({ tags, rights, extend }: TagsProps) {
  const [typed, setTyped] = useState("");
  const untag = useAction((tag: string) => extend({ untag: [tag] }));
  if (!tags.length && !rights.tag) return null;
  return (
    <section class="stack tight" aria-label="Its tags">
      <h3>Tags</h3>
      {tags.length > 0 && (
        <div class="row">
          {tags.map((tag) => (
            <span key={tag} class="badge">
              {tag}
              {rights.correct && (
                <button type="button" aria-label={`Remove the tag ${tag}`} onClick={() => untag.run(tag)}>
                  ✕
                </button>
              )}
            </span>
          ))}
        </div>
      )}
      <Problem error={untag.error} />
      {rights.tag && (
        <Form
          inline
          kind="plain"
          submit="Add"
          onSubmit={() => extend({ tags: checkedTags(typed) }).then(() => setTyped(""))}
        >
          <Input
            hideLabel
            label="New tags"
            placeholder="traffic, birds"
            required
            value={typed}
            onChange={setTyped}
          />
        </Form>
      )}
    </section>
  );
}
