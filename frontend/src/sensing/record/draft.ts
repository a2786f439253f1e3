// The measurement that is not saved yet. It outlasts a visit to another page, such as for signing in.
import { signal } from "@preact/signals";
import { user } from "../visitor";
import type { Measurement } from "./outbox";

export interface Draft {
  measurement: Measurement;
  feed: string;
  user: string | null;
  typedTags: string;
  withPlace: boolean;
}

export const draft = signal<Draft | null>(null);

/** It shows only in the feed that it was made for, as others may be open, and to no other user. */
export function draftIn(feed: string): Draft | null {
  const found = draft.value;
  return found?.feed === feed && [null, user.value?.name].includes(found.user) ? found : null;
}
