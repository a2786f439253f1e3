import { useId, useState } from "preact/hooks";
import { counted } from "../shared/format";
import { useResource, useSettled } from "../shared/resource";
import { selectState } from "./address";
import { useTheScene } from "./scene";
import { getStates, type State } from "./server";

/** Finds a state by its name or id. With nothing typed, it offers the most visited. */
export function Search() {
  const { scope } = useTheScene().focus;
  const id = useId();
  const [text, setText] = useState("");
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const search = useSettled(text, 120);
  const find = (search: string, signal?: AbortSignal) =>
    getStates({ ...scope, search, order: "visits", limit: 8 }, signal).then((found) => ({
      ...found,
      search,
    }));
  const { data, error } = useResource(isOpen ? (signal) => find(search, signal) : null, [
    search,
    scope.filter,
  ]);
  const states = data?.states ?? [];

  function choose(state: State | undefined) {
    if (!state) return;
    selectState(state.id);
    setText("");
    setOpen(false);
  }

  async function press(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      setActive(isOpen && states.length ? (active + step + states.length) % states.length : 0);
      setOpen(true);
    } else if (event.key === "Escape" && isOpen) {
      event.preventDefault();
      setOpen(false);
    } else if (event.key === "Enter" && isOpen) {
      // A quick typist is ahead of the list.
      choose(data?.search === text ? states[active] : (await find(text).catch(() => null))?.states[0]);
    }
  }

  return (
    <div class="search">
      <input
        type="text"
        role="combobox"
        aria-label="Find a state"
        placeholder="Find a state"
        autocomplete="off"
        spellcheck={false}
        maxLength={200}
        aria-expanded={isOpen}
        aria-controls={id}
        aria-activedescendant={isOpen && states.length ? `${id}-${active}` : undefined}
        value={text}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setActive(0);
          setOpen(true);
        }}
        onClick={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={press}
      />
      <div id={id} role="listbox" aria-label="States found" hidden={!isOpen || !(data || error)}>
        {states.map((state, at) => (
          <div
            key={state.id}
            id={`${id}-${at}`}
            role="option"
            tabIndex={-1}
            aria-selected={at === active}
            onMouseDown={(event) => {
              event.preventDefault();
              choose(state);
            }}
          >
            <span>{state.label}</span>
            <small>{counted(state.visits as number, "visit")}</small>
          </div>
        ))}
        {!states.length && <p class="muted">{error ?? "No state has that name."}</p>}
      </div>
    </div>
  );
}
