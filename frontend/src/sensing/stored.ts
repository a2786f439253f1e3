import { signal } from "@preact/signals";

const PREFIX = "trailwise.";

/** A value that the browser keeps, and that its tabs share. It reads and writes like a signal. */
export function stored<T>(name: string, fallback: T): { value: T } {
  const changes = signal(0);
  addEventListener("storage", ({ key }) => key === PREFIX + name && changes.value++);
  return {
    get value() {
      changes.value;
      return JSON.parse(localStorage.getItem(PREFIX + name) ?? "null") ?? fallback;
    },
    set value(value) {
      localStorage.setItem(PREFIX + name, JSON.stringify(value));
      changes.value = changes.peek() + 1;
    },
  };
}
