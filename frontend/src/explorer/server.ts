// What the server answers. /openapi.json describes each field.
import { type Query, request, send } from "../shared/api";
import type { Bounds } from "../shared/map/view";

export interface Study {
  title: string;
  spaces: string[];
  pois: string[];
}

export interface Measure {
  name: string;
  is_statistic: boolean;
  categories: string[] | null;
}

export interface Overview {
  kind: "areas" | "points" | "graph";
  no_map: string | null;
  bounds: Bounds | null;
  states: number;
  transitions: number;
  all_transitions: number;
  users: number | null;
  trails: number | null;
  has_points: boolean;
  measures: Measure[];
  attributes: string[];
}

export interface Labels {
  ids: string[];
  labels: string[] | null;
}

export interface State {
  id: string;
  index: number;
  label: string;
}

export type StateFacts = State & Record<string, unknown>;

export interface Flow extends State {
  count: number;
  expected: number | null;
  difference: number | null;
}

export interface Transitions {
  total: number;
  /** The state whose transitions these are. A filter's contrast has none. */
  state: State;
  count: number;
  expected: number | null;
  transitions: Flow[];
}

export interface Pair {
  source: State;
  target: State;
  count: number;
}

export interface Graph {
  states: State[];
  edges: [number, number, number][];
}

export interface Standing {
  hypothesis: string;
  formula: string;
  role: "hypothesis" | "baseline" | "reference";
  colour: string;
  log_evidence: number;
  error: number;
  log_bayes_factor: number;
  best_kappa: number;
  verdict: string;
  parameters: { parameter: string; estimate: number | null; low: number | null; high: number | null }[];
  curve: [number, number][];
}

export interface Ranking {
  finding: string;
  notes: string[];
  ranking: Standing[];
  misfits: { name: string; formula: string; problem: string }[];
}

export type Lead = State & { log_bayes_factor: number };

export interface Wins {
  finding: string;
  wins: Lead[];
  losses: Lead[];
}

export interface Choice {
  label: string;
  condition: string;
  transitions: number;
}

export interface Subgroups {
  finding: string;
  notes: string[];
  subgroups: {
    description: string;
    transitions: number;
    users: number | null;
    score: number | null;
    p_value: number | null;
    significant: boolean | null;
  }[];
}

export interface Trail {
  id: number;
  user: string | null;
  count: number;
  steps: number;
  states: (State & { time: string | null })[];
}

export interface Point {
  id: string;
  lat: number | null;
  lon: number | null;
  state: State | null;
  picture: string | null;
  attributes: Record<string, unknown>;
}

export interface Poi {
  name: string;
  lat: number;
  lon: number;
  size: number | null;
  link: string | null;
}

export interface Pois {
  size: string | null;
  pois: Poi[];
}

export const get = <T>(path: string, query: Query, signal?: AbortSignal) =>
  request<T>(`/api/${path}`, { query, signal });

export const getBytes = async (path: string, query: Query, signal: AbortSignal) =>
  (await send(`/api/${path}`, { query, signal })).arrayBuffer();

export async function getStates(query: Query, signal?: AbortSignal) {
  type Page = { total: number; features: { properties: StateFacts }[] };
  const { total, features } = await get<Page>("states", { ...query, geometry: false }, signal);
  return { total, states: features.map((feature) => feature.properties) };
}
