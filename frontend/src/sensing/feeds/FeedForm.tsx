import { useState } from "preact/hooks";
import { Form, Input, Segmented } from "../../shared/controls";
import { NAME_HINT } from "../account/SignIn";
import type { Feed } from "../server";

export type Settings = Pick<Feed, "name" | "description" | "read" | "write">;

const ACCESS = { closed: "Members only", open: "Anyone" };

interface FeedFormProps {
  /** The feed to change. Without it, the form asks for a name too. */
  feed?: Feed;
  submit: string;
  onSubmit: (settings: Settings) => unknown;
}

export function FeedForm({ feed, submit, onSubmit }: FeedFormProps) {
  const [name, setName] = useState(feed?.name ?? "");
  const [description, setDescription] = useState(feed?.description ?? "");
  const [read, setRead] = useState(feed?.read ?? "closed");
  const [write, setWrite] = useState(feed?.write ?? "closed");
  return (
    <Form submit={submit} onSubmit={() => onSubmit({ name: name.trim(), description, read, write })}>
      {!feed && (
        <Input label="Name" hint={NAME_HINT} autocapitalize="none" required value={name} onChange={setName} />
      )}
      <Input label="Description" rows={2} value={description} onChange={setDescription} />
      <Segmented label="Who can read" value={read} options={ACCESS} onChange={setRead} />
      {read === "open" && (
        <p class="notice warning">
          Anyone who can reach this server will see each contributor's exact tracks. Only the names are
          hidden.
        </p>
      )}
      <Segmented label="Who can send" value={write} options={ACCESS} onChange={setWrite} />
    </Form>
  );
}
