// Slow work on the server, with its progress, and a way to stop it.
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf, request } from "../shared/api";

export interface Report<T> {
  id: number;
  status: "running" | "done" | "failed" | "cancelled";
  seconds: number;
  progress: string;
  share: number | null;
  error: string | null;
  result: T | null;
}

export interface Job<T> {
  /** Of the last run that ended well. */
  result?: T;
  /** The key that the result was asked for with. */
  key?: string;
  running?: Pick<Report<T>, "seconds" | "progress" | "share">;
  error?: string;
  cancelled?: boolean;
  /** Gives the result, or nothing if the run failed or was stopped. It stops the run before it. */
  start(path: string, json: object, key?: string): Promise<T | undefined>;
  cancel(): void;
}

const query = { wait: 0.25 };
const stop = (id: number) => fetch(`/api/jobs/${id}`, { method: "DELETE", keepalive: true }).catch(() => {});

export function useJob<T>(): Job<T> {
  const [state, setState] = useState<Omit<Job<T>, "start" | "cancel">>({});
  const current = useRef<{ id?: number; stopped?: boolean } | null>(null);

  function cancel() {
    if (!current.current) return;
    current.current.stopped = true;
    if (current.current.id) stop(current.current.id);
  }

  useEffect(() => {
    // Nobody would see the result of a page that is gone.
    addEventListener("pagehide", cancel);
    return () => {
      removeEventListener("pagehide", cancel);
      cancel();
    };
  }, []);

  async function start(path: string, json: object, key?: string) {
    cancel();
    const run: { id?: number; stopped?: boolean } = {};
    current.current = run;
    const update = (changes: typeof state) =>
      current.current === run && setState(({ result, key }) => ({ result, key, ...changes }));
    update({ running: { seconds: 0, progress: "", share: null } });
    try {
      let report = await request<Report<T>>(`/api/${path}`, { json, query });
      run.id = report.id;
      if (run.stopped) await stop(report.id);
      while (report.status === "running") {
        update({ running: report });
        report = await request<Report<T>>(`/api/jobs/${report.id}`, { query });
      }
      const { status, result, error } = report;
      update(result ? { result, key } : { error: error ?? undefined, cancelled: status === "cancelled" });
      return (current.current === run && result) || undefined;
    } catch (error) {
      update({ error: messageOf(error) });
    } finally {
      if (current.current === run) current.current = null;
    }
  }
  return { ...state, start, cancel };
}
