// Measurements wait here until the server has confirmed them.
// Each has its own id and never changes, so the server stores it once, however often it is sent.
import { signal } from "@preact/signals";
import { ApiError, messageOf, request } from "../../shared/api";
import { bearer, path } from "../server";
import { anonymousKey, ensureKey, refreshVisitor, unreachable, user } from "../visitor";
import { draft } from "./draft";

export interface Measurement {
  id: string;
  time: number;
  level: number;
  samples: number[];
  duration: number;
  calibrated: false;
  guess?: number;
  perceptions: Record<string, number>;
  tags: string[];
  lat?: number;
  lon?: number;
  accuracy?: number;
}

export interface Entry {
  measurement: Measurement;
  feed: string;
  /** Who measured. It is never sent in another's name. */
  user: string | null;
  /** The key of an anonymous measurement. It stays, so that a second try comes from the same sender. */
  key: string | null;
  /** Why the server will not take it. It is kept until the person decides. */
  refusal?: string;
}

// An item for each entry, so that two tabs never write over each other's.
const PREFIX = "trailwise.outbox.";
const RETRY_MS = 10_000;
const PATIENCE_MS = 20_000;

const load = (): Entry[] =>
  Object.keys(localStorage)
    .filter((name) => name.startsWith(PREFIX))
    .flatMap((name) => JSON.parse(localStorage.getItem(name) ?? "null") ?? [])
    .sort((a, b) => a.measurement.time - b.measurement.time);

export const waiting = signal(load());
/** What this page has delivered, newest first. */
export const delivered = signal<Entry[]>([]);
export const sending = signal(false);

function keep(entry: Entry): void {
  localStorage.setItem(PREFIX + entry.measurement.id, JSON.stringify(entry));
  waiting.value = load();
}

const isWaiting = (entry: Entry) => localStorage.getItem(PREFIX + entry.measurement.id) !== null;

export function discard(entry: Entry): void {
  localStorage.removeItem(PREFIX + entry.measurement.id);
  waiting.value = load();
}

export function discardAllOf(name: string | null): void {
  for (const entry of load()) if (entry.user === name) discard(entry);
  delivered.value = [];
  draft.value = null;
}

export function enqueue(feed: string, measurement: Measurement): void {
  const name = user.value?.name ?? null;
  keep({ measurement, feed, user: name, key: name ? null : anonymousKey.value });
  // Asks the browser not to clear the site's storage when space runs short.
  navigator.storage?.persist();
  flush();
}

export function retry(entry: Entry): void {
  keep({ ...entry, refusal: undefined });
  flush();
}

/** Whether the next entry is worth trying. */
async function deliver(entry: Entry): Promise<boolean> {
  try {
    if (entry.user === null && entry.key === null) {
      entry.key = await ensureKey();
      if (isWaiting(entry)) keep(entry);
    }
    if (!isWaiting(entry)) return true;
    await request(path`/packets`, {
      query: { feeds: entry.feed, source: "phone-page", type: "noise" },
      json: entry.measurement,
      headers: entry.key ? bearer(entry.key) : undefined,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
  } catch (error) {
    const status = error instanceof ApiError ? error.status : 0;
    if (status < 400 || status >= 500 || status === 408 || status === 429) return false;
    // A key that was erased elsewhere is dead, and the next try gets a new one.
    const dead = status === 401 && entry.key !== null;
    if (dead && anonymousKey.value === entry.key) anonymousKey.value = null;
    if (isWaiting(entry)) keep(dead ? { ...entry, key: null } : { ...entry, refusal: messageOf(error) });
    return true;
  }
  discard(entry);
  delivered.value = [entry, ...delivered.value];
  return true;
}

async function deliverAll(): Promise<void> {
  // A sign-in that has run out would make the server take the measurements as a stranger's.
  await refreshVisitor();
  const tried = new Set<string>();
  while (!unreachable.value) {
    const entry = load().find(
      (each) =>
        !each.refusal && !tried.has(each.measurement.id) && [null, user.value?.name].includes(each.user),
    );
    if (!entry || !(await deliver(entry))) return;
    tried.add(entry.measurement.id);
  }
}

let again = false;

export async function flush(): Promise<void> {
  // A connection that returns in the middle of a failing round must not wait for the timer.
  again = sending.value;
  if (sending.value || waiting.value.every(({ refusal }) => refusal)) return;
  sending.value = true;
  try {
    // Tabs take turns, or each would get a key of its own.
    await (navigator.locks?.request(PREFIX, deliverAll) ?? deliverAll());
  } finally {
    sending.value = false;
  }
  if (again) flush();
}

/** Sends what waits: now, when the connection returns, and every few seconds. */
export function keepFlushing(): void {
  addEventListener("online", flush);
  addEventListener("storage", () => {
    waiting.value = load();
  });
  setInterval(flush, RETRY_MS);
  flush();
}
