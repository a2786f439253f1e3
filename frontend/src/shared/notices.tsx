// How a page says that it is waiting, has nothing to show, has done something, or has failed.
import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import type { Resource } from "./resource";
import { Tooltip } from "./tooltip";

const toasts = signal<{ text: string; kind: string }[]>([]);

/** A short message that goes away by itself. */
export function toast(text: string, kind: "done" | "problem" = "done"): void {
  const added = { text, kind };
  toasts.value = [...toasts.value.filter((each) => each.text !== text).slice(-2), added];
  setTimeout(
    () => {
      toasts.value = toasts.value.filter((each) => each !== added);
    },
    kind === "done" ? 4000 : 9000,
  );
}

/** Toasts and the tooltip. Put it into the page once. */
export function Overlays() {
  return (
    <>
      <div class="toasts" role="status">
        {toasts.value.map(({ text, kind }) => (
          <p key={text} class={`toast ${kind}`}>
            {text}
          </p>
        ))}
      </div>
      <Tooltip />
    </>
  );
}

/** A failure, in its place. Nothing shows without one. */
export function Problem({ error, retry }: { error: string | null | undefined; retry?: () => void }) {
  if (!error) return null;
  return (
    <div class="notice problem" role="alert">
      <span>{error}</span>
      {retry && (
        <button type="button" class="button small" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Spinner({ label = "Loading" }: { label?: string }) {
  return <span class="spinner" role="progressbar" aria-label={label} />;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** A resource's data once it is there, and until then a spinner or its failure. */
export function Loaded<T>({
  from,
  children,
}: {
  from: Resource<T>;
  children: (data: T) => ComponentChildren;
}) {
  if (from.error) return <Problem error={from.error} retry={from.reload} />;
  if (from.data !== undefined) return <>{children(from.data)}</>;
  return <div class="empty">{from.loading && <Spinner />}</div>;
}
