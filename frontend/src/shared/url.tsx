// The view lives in the address, so that it can be bookmarked, sent, and left with the back button.
import { computed, signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { type Query, withQuery } from "./api";

const search = signal(location.search);
const params = computed(() => Object.fromEntries(new URLSearchParams(search.value)));
addEventListener("popstate", () => {
  search.value = location.search;
});

/** The address of this view with some parameters changed. An empty value removes one. */
export const changed = (changes: Query) => withQuery(location.pathname, { ...params.peek(), ...changes });

export function go(address: string, { push = true } = {}): void {
  if (address === location.pathname + location.search) return;
  history[push ? "pushState" : "replaceState"](null, "", address);
  search.value = location.search;
}

/** Changes several parameters at once. With `push`, the back button undoes it. */
export const setParams = (changes: Query, { push = false } = {}) => go(changed(changes), { push });

export interface Param<T> {
  value: T;
  set(value: T, options?: { push?: boolean }): void;
}

/** One parameter, which reads and writes like a signal. A value outside `choices` reads as the fallback. */
export function urlParam(name: string, fallback?: string): Param<string>;
export function urlParam<T extends string>(name: string, fallback: T, choices: readonly T[]): Param<T>;
export function urlParam(name: string, fallback = "", choices?: readonly string[]): Param<string> {
  const current = computed(() => {
    const value = params.value[name] ?? fallback;
    return !choices || choices.includes(value) ? value : fallback;
  });
  const set = (value: string, options = {}) =>
    setParams({ [name]: value === fallback ? null : value }, options);
  return {
    get value() {
      return current.value;
    },
    set value(value) {
      set(value);
    },
    set,
  };
}

interface LinkProps {
  href: string;
  class?: string;
  current?: boolean;
  children: ComponentChildren;
}

/** A link to another view of this page, which is followed without loading the page again. */
export function Link({ href, current, children, ...rest }: LinkProps) {
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(href);
  }
  return (
    <a href={href} onClick={follow} aria-current={current ? "page" : undefined} {...rest}>
      {children}
    </a>
  );
}
