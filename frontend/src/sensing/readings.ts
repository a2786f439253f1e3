// What a feed's routes answer. Times are milliseconds since 1970.
import { type Query, request } from "../shared/api";
import { DAY } from "../shared/format";
import type { Bounds } from "../shared/map/view";
import { type Resource, useResource } from "../shared/resource";
import { path } from "./server";

export type Value = number | string;

export interface Point {
  id: string;
  time: number;
  received: number;
  user: string | null;
  source: string;
  lat: number | null;
  lon: number | null;
  channels: Record<string, Value>;
  tags: string[];
}

/** A tag or a correction, as it is sent. */
export interface Change {
  tags?: string[];
  untag?: string[];
  values?: Record<string, Value | null>;
  offsets?: Record<string, number>;
  lat?: number | null;
  lon?: number | null;
  note?: string;
}

export interface Extension extends Change {
  time: number;
  author: string | null;
  target: "point" | "session";
}

export interface Session {
  id: string;
  /** Null if its sender did not name it. */
  name: string | null;
  user: string | null;
  source: string;
  start: number;
  end: number;
  count: number;
  tags: string[];
}

export interface Summary {
  count: number;
  mean: number | null;
  min: number | null;
  max: number | null;
}

export interface Cell extends Summary {
  /** The cell is this map tile of its level. */
  x: number;
  y: number;
  lat: number;
  lon: number;
  bounds: Bounds;
}

export interface Channel extends Omit<Summary, "mean"> {
  name: string;
  unit: string | null;
  kind: "number" | "text";
}

export interface Activity {
  points: number;
  sessions: number;
  days: number;
  first: number | null;
  last: number | null;
}

export interface CoveredCell {
  bounds: Bounds;
  count: number;
  hours: number;
  days: number;
  users: number;
}

export interface Readings {
  overview: { points: number; first: number | null; last: number | null; bounds: Bounds | null };
  channels: { channels: Channel[] };
  cells: { level: number; unit: string | null; cells: Cell[] };
  tags: { tags: { tag: string; count: number }[] };
  points: { points: Point[]; next: string | null };
  sessions: { sessions: Session[]; next: string | null };
  latest: { latest: { source: string; channel: string; unit: string | null; time: number; value: Value }[] };
  series: { unit: string | null; step: number; series: (Summary & { time: number })[] };
  tally: Summary & { values: { value: Value; count: number }[] };
  coverage: {
    level: number;
    covered: number;
    growth: { day: string; cells: number }[];
    cells: CoveredCell[];
  };
  statistics: Activity & {
    users: number;
    sources: number;
    per_day: { day: string; points: number }[];
    per_hour: number[];
    per_user: (Activity & { user: string | null })[];
  };
  failures: {
    failures: {
      submission: string;
      received: number;
      source: string;
      record: number | null;
      reason: string;
    }[];
  };
}

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** `since` stands for a `start` that many milliseconds before each request. */
export type Selection = Query & { since?: number };

export function resolved({ since, ...query }: Selection): Query {
  // Without an end, a point from a clock that is years ahead would always count as recent.
  return since ? { ...query, start: Date.now() - since, end: Date.now() + DAY } : query;
}

export function read<R extends keyof Readings>(
  feed: string,
  route: R,
  query: Selection,
  signal?: AbortSignal,
) {
  return request<Readings[R]>(path`/feeds/${feed}/${route}`, { query: resolved(query), signal });
}

/** One of a feed's routes, loaded again when the query or the pulse changes. A null query waits. */
export function useReading<R extends keyof Readings>(
  feed: string,
  route: R,
  query: Selection | null,
  pulse?: unknown,
): Resource<Readings[R]> {
  return useResource(
    query && ((signal) => read(feed, route, query, signal)),
    [feed, JSON.stringify(query)],
    pulse,
  );
}

export const channelTitle = ({ name, unit }: Pick<Channel, "name" | "unit">) =>
  unit ? `${name} (${unit})` : name;

/** Whether a channel tells of the position or the method, and not of what is measured. */
export const isAside = (name: string) =>
  /^(accuracy|altitude|battery|bearing|calibrated|duration|speed)$/.test(name);

/** What is measured comes first, then the asides, then parts such as `noise.guess`. */
const rank = (name: string) => (name.includes(".") ? 2 : Number(isAside(name)));

export const channelOrder = (a: string, b: string) =>
  rank(a) - rank(b) || a.localeCompare(b, "en", { numeric: true });

export const inOrder = (channels: Channel[] = []) =>
  [...channels].sort((a, b) => channelOrder(a.name, b.name));

export const numeric = (channels?: Channel[]) => inOrder(channels).filter(({ kind }) => kind === "number");

/** The measured channel with the most values. */
export function mainChannel(channels: Channel[]): Channel | undefined {
  return numeric(channels).sort((a, b) => rank(a.name) - rank(b.name) || b.count - a.count)[0];
}

export const senderName = (user: string | null) => user ?? "anonymous";
