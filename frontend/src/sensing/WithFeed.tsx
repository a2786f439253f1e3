// Which feed a page is about.
import { type ComponentChildren, Fragment } from "preact";
import { useEffect } from "preact/hooks";
import { Select } from "../shared/controls";
import { Empty } from "../shared/notices";
import { changed, go, Link } from "../shared/url";
import { addressOf, feedParam, pageParam } from "./addresses";
import { SignInLink } from "./layout";
import type { Feed } from "./server";
import { stored } from "./stored";
import { feeds, user } from "./visitor";

const lastFeed = stored("feed", "");

const NEEDS = {
  read: (feed: Feed) => feed.can_read,
  write: (feed: Feed) => feed.can_write,
  either: () => true,
};
type Need = keyof typeof NEEDS;

export function FeedSelect({ feed, need = "read" }: { feed: Feed; need?: Need }) {
  const names = feeds.value.filter(NEEDS[need]).map(({ name }) => name);
  const choose = (name: string) => go(addressOf(pageParam.value, { feed: name }));
  return <Select label="Feed" value={feed.name} options={names} onChange={choose} />;
}

/** Gives its children the address's feed, or else the last one used, or the first. Or says why there is none. */
export function WithFeed({
  need = "read",
  children,
}: {
  need?: Need;
  children: (feed: Feed) => ComponentChildren;
}) {
  const usable = feeds.value.filter(NEEDS[need]);
  const wanted = feedParam.value.toLowerCase();
  const feed = wanted
    ? usable.find(({ name }) => name.toLowerCase() === wanted)
    : (usable.find(({ name }) => name === lastFeed.value) ?? usable[0]);
  // The address names the feed, so that a copy of it shows the same to anyone.
  useEffect(() => {
    if (!feed) return;
    lastFeed.value = feed.name;
    feedParam.set(feed.name);
  }, [feed?.name, wanted]);
  if (feed) return <Fragment key={`${feed.name} ${user.value?.name}`}>{children(feed)}</Fragment>;
  const verb = { read: "read", write: "contribute to", either: "use" }[need];
  return (
    <div class="page narrow">
      <Empty
        title={
          wanted
            ? `You cannot ${verb} the feed “${feedParam.value}”`
            : `There is no feed that you can ${verb}`
        }
      >
        <p>
          A feed holds the measurements of one campaign.{" "}
          {user.value
            ? "Ask its owner to make you a member, or start your own."
            : "Closed feeds need an account."}
        </p>
        <div class="row centred">
          {!user.value && <SignInLink />}
          {(user.value || feeds.value.length > 0) && (
            <Link class="button" href={addressOf("feeds", { feed: "" })}>
              Go to feeds
            </Link>
          )}
          {usable[0] && (
            <Link class="button" href={changed({ feed: usable[0].name, channel: null })}>
              Use {usable[0].name}
            </Link>
          )}
        </div>
      </Empty>
    </div>
  );
}
