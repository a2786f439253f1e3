import { useEffect, useRef, useState } from "preact/hooks";
import { isAbort, messageOf } from "./api";

export interface Resource<T> {
  /** The latest answer. It stays while the next one loads, so that the page does not flicker. */
  data: T | undefined;
  error: string | undefined;
  loading: boolean;
  reload(): void;
}

/**
 * Loads again when `keys` change, and aborts the request that this makes stale. `null` loads nothing.
 * A change of `pulse` loads again too, but lets a running request finish first.
 */
export function useResource<T>(
  load: ((signal: AbortSignal) => Promise<T>) | null,
  keys: readonly unknown[],
  pulse?: unknown,
): Resource<T> {
  const [state, setState] = useState<{ data?: T; error?: string; loading: boolean }>({ loading: !!load });
  const [round, setRound] = useState(0);
  const seen = useRef(pulse);
  const reload = () => setRound((count) => count + 1);

  useEffect(() => {
    seen.current = pulse;
    if (!load) return setState({ loading: false });
    const controller = new AbortController();
    const { signal } = controller;
    setState((old) => ({ ...old, loading: true }));
    load(signal).then(
      (data) => signal.aborted || setState({ data, loading: false }),
      (error) => signal.aborted || setState({ error: messageOf(error), loading: false }),
    );
    return () => controller.abort();
  }, [...keys, !load, round]);

  useEffect(() => {
    if (!state.loading && seen.current !== pulse) reload();
  }, [pulse, state.loading]);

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
