import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isAbort, messageOf } from "./api";

// After an answer, a pulse waits this many times as long as the answer took, so that onlookers cannot
// keep a server with much data busy.
const REST = 3;
const LONGEST_REST_MS = 4000;

export interface Resource<T> {
  /** The latest answer. It stays while the next one loads, so that the page does not flicker. */
  data: T | undefined;
  error: string | undefined;
  loading: boolean;
  reload(): void;
}

/**
 * Loads again when `keys` change, and aborts the request that this makes stale. `null` loads nothing.
 * A change of `pulse` loads again too, but lets a running request finish first, and then the server rest.
 */
export function useResource<T>(
  load: ((signal: AbortSignal) => Promise<T>) | null,
  keys: readonly unknown[],
  pulse?: unknown,
): Resource<T> {
  const [state, setState] = useState<{ data?: T; error?: string; loading: boolean }>({ loading: !!load });
  const [round, setRound] = useState(0);
  const seen = useRef(pulse);
  const rested = useRef(0);
  const reload = () => setRound((count) => count + 1);

  // An ordinary effect would wait for the next frame.
  useLayoutEffect(() => {
    seen.current = pulse;
    if (!load) return setState({ loading: false });
    const controller = new AbortController();
    const { signal } = controller;
    setState((old) => ({ ...old, loading: true }));
    const began = performance.now();
    const finish = (outcome: { data?: T; error?: string }) => {
      if (signal.aborted) return;
      const now = performance.now();
      rested.current = now + Math.min(REST * (now - began), LONGEST_REST_MS);
      setState({ ...outcome, loading: false });
    };
    load(signal).then(
      (data) => finish({ data }),
      (error) => finish({ error: messageOf(error) }),
    );
    return () => controller.abort();
  }, [...keys, !load, round]);

  useEffect(() => {
    if (state.loading || seen.current === pulse) return;
    const timer = setTimeout(reload, rested.current - performance.now());
    return () => clearTimeout(timer);
  }, [pulse, state]);

  return { data: state.data, error: state.error, loading: state.loading, reload };
}

export interface Action<A extends unknown[]> {
  run(...values: A): Promise<void>;
  busy: boolean;
  error: string | undefined;
}

/** Work that a person starts. It runs once at a time, and keeps its failure to be shown. */
export function useAction<A extends unknown[]>(work: (...values: A) => unknown): Action<A> {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const running = useRef(false);
  async function run(...values: A) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await work(...values);
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: isAbort(error) ? undefined : messageOf(error) });
    } finally {
      running.current = false;
    }
  }
  return { run, busy: state.busy, error: state.error };
}

/** The value, once it has stayed the same for a moment. */
export function useSettled<T>(value: T, milliseconds = 250): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
