import { useState } from "preact/hooks";
import { request } from "../../shared/api";
import { Button, Dialog } from "../../shared/controls";
import { Empty } from "../../shared/notices";
import { go, Link, urlParam } from "../../shared/url";
import { addressOf } from "../addresses";
import { Card, Confirm, Page, SignInLink } from "../layout";
import { type Feed, path, remove } from "../server";
import { feeds, refreshVisitor, user } from "../visitor";
import { FeedForm, type Settings } from "./FeedForm";
import { ManageFeed } from "./ManageFeed";

const manageParam = urlParam("manage");

export function FeedsPage() {
  const [creating, setCreating] = useState(false);
  const managed = feeds.value.find(({ name, role }) => name === manageParam.value && role === "owner");
  if (managed) return <ManageFeed key={managed.name} feed={managed} />;

  async function create(settings: Settings) {
    const { name } = await request<Feed>(path`/feeds`, { json: settings });
    await refreshVisitor();
    setCreating(false);
    go(addressOf("feeds", { feed: name, manage: name }));
  }
  const start = (
    <Button kind="primary" onClick={() => setCreating(true)}>
      New feed
    </Button>
  );
  return (
    <Page
      title="Feeds"
      lead="A feed holds the measurements of one campaign, and says who may see and add to them."
      actions={user.value ? start : <SignInLink />}
    >
      <div class="cards">
        {feeds.value.map((feed) => (
          <FeedCard key={feed.name} feed={feed} />
        ))}
      </div>
      {!feeds.value.length && (
        <Empty title={user.value ? "You have no feed yet" : "No feed is open to visitors"} />
      )}
      {creating && (
        <Dialog title="New feed" onClose={() => setCreating(false)}>
          <FeedForm submit="Create feed" onSubmit={create} />
        </Dialog>
      )}
    </Page>
  );
}

function FeedCard({ feed }: { feed: Feed }) {
  const { name, role } = feed;
  async function leave() {
    await remove(path`/feeds/${name}/members/${user.value!.name}`);
    await refreshVisitor();
  }
  return (
    <Card title={name} lead={feed.description}>
      <div class="row">
        {role && <span class="badge">You: {role}</span>}
        <span class="badge plain">{feed.read === "open" ? "Anyone can read" : "Members read"}</span>
        <span class="badge plain">{feed.write === "open" ? "Anyone can send" : "Members send"}</span>
      </div>
      <div class="row bottom">
        {feed.can_read && (
          <Link class="button small" href={addressOf("map", { feed: name })}>
            Map
          </Link>
        )}
        {feed.can_write && (
          <Link class="button small" href={addressOf("record", { feed: name })}>
            Record
          </Link>
        )}
        {role === "owner" && (
          <Link class="button small" href={addressOf("feeds", { feed: name, manage: name })}>
            Manage
          </Link>
        )}
        {role && role !== "owner" && (
          <Confirm small action="Leave" title={`Leave ${name}?`} onConfirm={leave}>
            <p>What you have sent stays in the feed. Only an owner can let you in again.</p>
          </Confirm>
        )}
      </div>
    </Card>
  );
}
