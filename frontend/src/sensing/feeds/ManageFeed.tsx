import { useState } from "preact/hooks";
import { request } from "../../shared/api";
import { CloseButton, CopyBlock, Form, Input, Select } from "../../shared/controls";
import { Loaded, Problem, toast } from "../../shared/notices";
import { useAction, useResource } from "../../shared/resource";
import { go, Link } from "../../shared/url";
import { addressOf } from "../addresses";
import { Card, Confirm, Page } from "../layout";
import { type Feed, path, type Role, remove } from "../server";
import { refreshVisitor, user } from "../visitor";
import { FeedForm, type Settings } from "./FeedForm";

const ROLES: Record<Role, string> = {
  member: "Reads and sends",
  reader: "Reads only",
  writer: "Sends only",
  owner: "Owner",
};

export function ManageFeed({ feed }: { feed: Feed }) {
  const address = path`/feeds/${feed.name}`;
  async function save({ description, read, write }: Settings) {
    await request(address, { method: "PATCH", json: { description, read, write } });
    await refreshVisitor();
    toast("The feed is saved.");
  }
  async function destroy() {
    await remove(address);
    go(addressOf("feeds", { feed: "" }));
    await refreshVisitor();
  }
  return (
    <Page narrow title={`Manage ${feed.name}`} lead={<Link href={addressOf("feeds")}>All feeds</Link>}>
      <Card title="Settings">
        <FeedForm feed={feed} submit="Save" onSubmit={save} />
      </Card>
      <Members feed={feed} />
      <Card title="For volunteers">
        <CopyBlock label="Link to record" text={location.origin + addressOf("record", { feed: feed.name })} />
        <div>
          <Link class="button" href={addressOf("questionnaire", { feed: feed.name, tab: "edit" })}>
            Edit the questionnaire
          </Link>
        </div>
      </Card>
      <div>
        <Confirm action="Delete feed" title={`Delete ${feed.name}?`} onConfirm={destroy}>
          <p>Its map and members are gone for good. Contributors can still export what they sent.</p>
        </Confirm>
      </div>
    </Page>
  );
}

function Members({ feed }: { feed: Feed }) {
  const list = useResource(
    (signal) =>
      request<{ members: { user: string; role: Role }[] }>(path`/feeds/${feed.name}/members`, { signal }),
    [],
  );
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("member");
  async function assign(member: string, role: Role | null) {
    const address = path`/feeds/${feed.name}/members/${member}`;
    await (role ? request(address, { method: "PUT", json: { role } }) : remove(address));
    if (member === user.value?.name) await refreshVisitor();
    list.reload();
  }
  const change = useAction(assign);
  return (
    <Card title="Members">
      <Form inline submit="Add member" onSubmit={() => assign(name.trim(), role).then(() => setName(""))}>
        <Input label="User's name" autocapitalize="none" required value={name} onChange={setName} />
        <Select label="Role" value={role} options={ROLES} onChange={setRole} />
      </Form>
      <Loaded from={list}>
        {({ members }) => (
          <ul class="listed tall members">
            {members.map((member) => (
              <li key={member.user}>
                <strong>{member.user}</strong>
                <Select
                  hideLabel
                  label={`Role of ${member.user}`}
                  value={member.role}
                  options={ROLES}
                  onChange={(role) => change.run(member.user, role)}
                />
                <CloseButton label={`Remove ${member.user}`} onClick={() => change.run(member.user, null)} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <Problem error={change.error} />
    </Card>
  );
}
