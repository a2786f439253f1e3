// The parts that most pages are put together from.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Button, Dialog, Form, Select } from "../shared/controls";
import { Empty } from "../shared/notices";
import { changed, go, Link } from "../shared/url";
import { addressOf, feedParam, pageParam } from "./places";
import type { Feed } from "./server";
import { stored } from "./stored";
import { feeds, user } from "./visitor";

interface Titled {
  title: ComponentChildren;
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, lead, actions, children, narrow }: Titled & { narrow?: boolean }) {
  return (
    <div class={narrow ? "page narrow" : "page"}>
      <header class="row spread">
        <div>
          <h1>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function Card({ title, lead, actions, children }: Titled) {
  return (
    <section class="card stack" aria-label={typeof title === "string" ? title : undefined}>
      <header class="row spread">
        <div>
          <h2>{title}</h2>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

/** A row of large figures, each with its name. */
export function Figures({ items }: { items: [name: string, value: string][] }) {
  return (
    <dl class="figures">
      {items.map(([name, value]) => (
        <div key={name} class="card">
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function SignInLink() {
  const href =
    pageParam.value === "account" ? addressOf("account") : addressOf("account", { next: location.search });
  return (
    <Link class="button primary" href={href}>
      Sign in
    </Link>
  );
}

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

/** Gives its children the feed of the address, or else the last one used or the first that will do; or says why there is none. */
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
  if (feed) return <Keyed key={`${feed.name} ${user.value?.name}`}>{children(feed)}</Keyed>;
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

const Keyed = ({ children }: { children: ComponentChildren }) => <>{children}</>;

interface ConfirmProps {
  /** The text of the button that asks, and of the one that confirms. */
  action: string;
  title: string;
  onConfirm: () => unknown;
  small?: boolean;
  children: ComponentChildren;
}

/** A button that asks before it does what cannot be undone. */
export function Confirm({ action, title, onConfirm, small, children }: ConfirmProps) {
  const [asking, setAsking] = useState(false);
  async function confirm() {
    await onConfirm();
    setAsking(false);
  }
  return (
    <>
      <Button kind="danger" small={small} onClick={() => setAsking(true)}>
        {action}
      </Button>
      {asking && (
        <Dialog title={title} onClose={() => setAsking(false)}>
          <Form submit={action} kind="danger" onSubmit={confirm}>
            {children}
          </Form>
        </Dialog>
      )}
    </>
  );
}
