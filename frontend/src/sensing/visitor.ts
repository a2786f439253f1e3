// Who is looking, and which feeds they have.
import { computed, signal } from "@preact/signals";
import { ApiError, messageOf, request } from "../shared/api";
import { pageParam } from "./addresses";
import { bearer, type Feed, type Me, path } from "./server";
import { stored } from "./stored";

const PATIENCE_MS = 8000;

interface Visitor {
  me: Me;
  feeds: Feed[];
}

// With the last answer, the phone page can record while the server is out of reach.
const remembered = stored<Visitor | null>("visitor", null);

export const visitor = signal(pageParam.value === "record" ? remembered.value : null);
export const unreachable = signal<string | null>(null);
export const user = computed(() => visitor.value?.me.user ?? null);
export const feeds = computed(() => visitor.value?.feeds ?? []);

/** The secret under which this browser contributes while nobody is signed in. */
export const anonymousKey = stored<string | null>("key", null);

let asked = 0;
let answered = 0;

export async function refreshVisitor(): Promise<void> {
  const turn = ++asked;
  const signal = AbortSignal.timeout(PATIENCE_MS);
  try {
    const [me, { feeds }] = await Promise.all([
      request<Me>(path`/me`, { signal }),
      request<{ feeds: Feed[] }>(path`/feeds`, { signal }),
    ]);
    // An answer from before a sign-in may come after the one that follows it.
    if (turn < answered) return;
    answered = turn;
    visitor.value = { me, feeds };
    unreachable.value = null;
    remembered.value = visitor.value;
  } catch (error) {
    if (turn < answered) return;
    visitor.value ??= remembered.value;
    unreachable.value = messageOf(error);
  }
}

/** The browser's key. The server makes one when it is first needed. */
export async function ensureKey(): Promise<string> {
  anonymousKey.value ??= (await request<{ key: string }>(path`/keys`, { method: "POST" })).key;
  return anonymousKey.value;
}

/** Forgets a key that was erased or claimed on another device. It would be refused, or send under a name. */
export async function checkKey(): Promise<void> {
  const key = anonymousKey.value;
  if (!key) return;
  const spent = await request<Me>(path`/me`, { headers: bearer(key) }).then(
    ({ user }) => !user?.anonymous,
    (error) => error instanceof ApiError && error.status === 401,
  );
  if (spent && anonymousKey.value === key) anonymousKey.value = null;
}

/** What a contribution is sent with. Without an account it is the key, so that it can be claimed or erased. */
export async function senderHeaders(): Promise<Record<string, string> | undefined> {
  if (user.value) return undefined;
  await checkKey();
  return bearer(await ensureKey());
}
