// The parts that most pages are put together from.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button, Dialog, Form } from "../shared/controls";
import { Link } from "../shared/url";
import { addressOf } from "./addresses";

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
  return (
    <Link class="button primary" href={addressOf("account", { next: location.search })}>
      Sign in
    </Link>
  );
}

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
