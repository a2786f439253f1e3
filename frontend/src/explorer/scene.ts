// Loads what the address asks for, once, for the figure and the panels to share.
import { signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Query } from "../shared/api";
import type { Bounds } from "../shared/map/view";
import { toast } from "../shared/notices";
import { useResource } from "../shared/resource";
import { address, setFilter } from "./address";
import { type Focus, focusOf } from "./focus";
import { useJob } from "./jobs";
import { usePaint } from "./layers";
import {
  get,
  getBytes,
  type Labels,
  type Overview,
  type Point,
  type Pois,
  type Ranking,
  type Study,
  type Subgroups,
  type Trail,
  type Transitions,
} from "./server";
import { Shapes } from "./shapes";

/** In a narrow window, the controls are under the list. */
const FIRST_ROWS = innerWidth > 860 ? 25 : 8;
const MOST_POINTS = 500;

/** The state under the pointer in a list, which the figure marks. */
export const pointedAt = signal<number | null>(null);
/** States or a box that the map should bring into view. */
export const zoomRequest = signal<{ states?: number[]; box?: Bounds } | null>(null);
export const visibleBox = signal<Bounds | null>(null);
export const isDrawingBox = signal(false);

export const showsMap = ({ kind }: Overview) => kind !== "graph" && address.figure.value === "map";

/** A resource that loads again when its query changes. `null` loads nothing. */
export function useGet<T>(path: string, query: Query | null, ...keys: unknown[]) {
  return useResource(query && ((signal) => get<T>(path, query, signal)), [
    path,
    JSON.stringify(query),
    ...keys,
  ]);
}

const fingerprint = (hypotheses: { name?: string; hypothesis?: string; formula: string }[]) =>
  String(hypotheses.map((each) => JSON.stringify([each.name ?? each.hypothesis, each.formula])).sort());

function useRanking() {
  const job = useJob<Ranking>();
  const scope = { space: address.space.value, filter: address.filter.value };
  const [edition, setEdition] = useState(0);
  const key = JSON.stringify([scope, edition]);
  const refresh = () => job.start("comparisons", scope, key);
  /** For when a hypothesis is gone, which nothing may ask about any more. */
  const forget = () => {
    setEdition(edition + 1);
  };
  const current = job.key === key ? job.result : undefined;
  // The hypotheses are the server's, and another tab may have changed them.
  useEffect(() => {
    if (!current || job.running) return;
    const listening = new AbortController();
    const { signal } = listening;
    const known = [...current.ranking.filter((each) => each.role !== "baseline"), ...current.misfits];
    async function check() {
      const now = await get<{ formula: string }[]>("hypotheses", {}, signal).catch(() => null);
      if (now && fingerprint(now) !== fingerprint(known)) forget();
    }
    addEventListener("focus", check, { signal });
    return () => listening.abort();
  }, [current, !job.running]);
  return { job, refresh, forget, key, current };
}

/** A filter is tried first, so the view stays as it is after a mistake, and a slow one can be cancelled. */
function useFiltering(space: string) {
  const job = useJob<Overview>();
  async function apply(filter: string, further = {}) {
    if (await job.start("views", { space, filter })) setFilter(filter, further);
  }
  return { job, apply };
}

function usePois(study: Study) {
  const job = useJob<Pois>();
  const name = study.pois.includes(address.pois.value) ? address.pois.value : "";
  const load = () => job.start("pois", { name }, name);
  useEffect(() => void (name ? load() : job.cancel()), [name]);
  return { job, load, name, current: name && job.key === name ? job.result : undefined };
}

function useFlows({ scope, flowQuery, show, formulas }: Focus) {
  const [state, direction] = [address.state.value, address.direction.value];
  const [more, setMore] = useState<{ state: string; rows: number }>();
  const rows = more?.state === state ? more.rows : FIRST_ROWS;
  const asked = { ...scope, ...flowQuery, order: show, limit: rows };
  const keyOf = (query: Query) => JSON.stringify([query, formulas]);
  const early = useRef<{ key: string; answer: Promise<Transitions> } | null>(null);
  /** Asks when the button goes down, so that the list is there when it comes up, before the map's next frame. */
  function expectClick(id: string) {
    const query = { ...asked, id, limit: FIRST_ROWS };
    early.current = { key: keyOf(query), answer: get<Transitions>("flows", query) };
    return early.current.answer.catch(() => {});
  }
  const listing = useRef<Promise<unknown> | undefined>(undefined);
  async function load(signal: AbortSignal) {
    const answer =
      early.current?.key === keyOf(asked) ? early.current.answer : get<Transitions>("flows", asked, signal);
    early.current = null;
    listing.current = answer.catch(() => {});
    answer.catch((error) => {
      // A bookmark may name a state that the data no longer have.
      if (signal.aborted || error.status !== 404) return;
      toast(error.message, "problem");
      address.state.set("");
    });
    return { ...(await answer), show, direction };
  }
  const flows = useResource(state ? load : null, [keyOf(asked)]);
  return { flows, listing, expectClick, moreFlows: () => setMore({ state, rows: rows * 4 }) };
}

/** It lives as long as one space is shown, so nothing in it belongs to other states. */
export function useScene(study: Study) {
  const ranking = useRanking();
  const focus = focusOf(ranking.current);
  const { scope } = focus;
  const { space } = scope;

  const { flows, listing, expectClick, moreFlows } = useFlows(focus);
  const overview = useGet<Overview>("overview", scope);
  const shapes = useResource(async (signal) => new Shapes(await getBytes("shapes", { space }, signal)), []);
  const paint = usePaint(overview.data, focus, () => listing.current);

  // The first picture comes before all that could hold it up.
  const [isDrawn, setDrawn] = useState(false);
  useLayoutEffect(() => setDrawn((was) => was || !!paint.data || !!paint.error), [paint.data, paint.error]);
  const labels = useGet<Labels>("labels", isDrawn ? { space } : null);
  useEffect(() => void (isDrawn && ranking.refresh()), [isDrawn, ranking.key]);

  const trail = useGet<Trail>(`trails/${Number(address.trail.value)}`, address.trail.value ? scope : null);
  const [box, point] = [address.box.value, address.point.value];
  const pointsAsked = box || point ? { space, bbox: box, id: point, limit: MOST_POINTS } : null;
  const points = useGet<{ total: number; points: Point[] }>("points", pointsAsked);
  const [openPoint, setOpenPoint] = useState<Point | null>(null);

  return {
    study,
    focus,
    overview,
    shapes,
    labels,
    paint,
    ranking,
    filtering: useFiltering(space),
    proposal: useJob<Ranking>(),
    subgroups: useJob<Subgroups>(),
    pois: usePois(study),
    flows,
    expectClick,
    moreFlows,
    trail,
    points,
    openPoint,
    setOpenPoint,
  };
}

export type Scene = ReturnType<typeof useScene>;
export const SceneContext = createContext<Scene | null>(null);
export const useTheScene = () => useContext(SceneContext)!;
