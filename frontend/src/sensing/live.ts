// Tells the pages when a feed has new points.
import { type Signal, signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { path } from "./server";
import { refreshVisitor } from "./visitor";

const BEAT_MS = 500;
// Browsers open six connections to a server at most, and the pages' other requests need some of them.
const MOST_STREAMS = 3;
const BEATS_BETWEEN_TRIES = 10;

export interface Live {
  /** Rises when there may be something new, twice a second at most. */
  pulse: Signal<number>;
  connected: Signal<boolean>;
}

let streams = 0;

/** One stream for all who watch a feed. It rests while the tab is hidden. */
class Watch implements Live {
  pulse = signal(0);
  connected = signal(false);
  private watchers = 0;
  private stream: EventSource | null = null;
  private timer = 0;
  private news = false;
  private idleBeats = 0;

  constructor(private feed: string) {}

  join(): () => void {
    if (this.watchers++ === 0) {
      this.open();
      this.timer = setInterval(() => this.beat(), BEAT_MS);
    }
    return () => {
      if (--this.watchers > 0) return;
      clearInterval(this.timer);
      this.close();
    };
  }

  private beat() {
    if (document.hidden) return this.close();
    if (!this.stream && this.idleBeats++ % BEATS_BETWEEN_TRIES === 0) {
      this.open();
      // Without a stream, the page asks again every few seconds.
      this.news ||= !this.stream;
    }
    if (this.news) this.pulse.value++;
    this.news = false;
  }

  private open() {
    if (streams >= MOST_STREAMS) return;
    streams++;
    this.stream = new EventSource(path`/feeds/${this.feed}/live`);

    // The first event is empty. It counts all the same, since points may have come before the stream began.
    this.stream.addEventListener("points", () => {
      this.connected.value = true;
      this.news = true;
    });
    // Access has ended or changed.
    this.stream.addEventListener("end", refreshVisitor);
    this.stream.onerror = () => {
      this.close();
      this.idleBeats = 1;
      this.news = true;
    };
  }

  private close() {
    if (this.stream) streams--;
    this.stream?.close();
    this.stream = null;
    this.idleBeats = 0;
    this.connected.value = false;
  }
}

const watches = new Map<string, Watch>();

export function useLive(feed: string): Live {
  const watch = useMemo(() => {
    if (!watches.has(feed)) watches.set(feed, new Watch(feed));
    return watches.get(feed)!;
  }, [feed]);
  useEffect(() => watch.join(), [watch]);
  return watch;
}
