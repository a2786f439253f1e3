import { useEffect, useRef } from "preact/hooks";
import { messageOf, saveFile, send } from "../shared/api";
import { Button, Segmented, Select } from "../shared/controls";
import { counted, formatPercent } from "../shared/format";
import icon from "../shared/icon.svg";
import { toast } from "../shared/notices";
import { useAction } from "../shared/resource";
import { address, setSpace } from "./address";
import { Search } from "./Search";
import { useTheScene } from "./scene";
import type { Overview } from "./server";

const FIGURES = { map: "Map", graph: "Graph" };
// Another space is another page, and the keyboard must keep its place in it.
let cameBySwitching = false;

function sizes({ transitions, all_transitions, states, users }: Overview): string {
  const share = transitions < all_transitions ? ` (${formatPercent(transitions / all_transitions)})` : "";
  const parts = [counted(transitions, "transition") + share, counted(states, "state")];
  return [...parts, ...(users ? [counted(users, "user")] : [])]
    .map((part) => part.replace(" ", "\u00a0"))
    .join(" · ");
}

export function Header() {
  const { study, overview, focus, ranking } = useTheScene();
  const header = useRef<HTMLElement>(null);
  useEffect(() => {
    if (cameBySwitching) header.current!.querySelector("select")?.focus();
    cameBySwitching = false;
  }, []);
  const download = useAction(async () => {
    // A ranking that was cancelled for being slow must not hold up the file.
    const query = { ...focus.scope, judged: !!ranking.current };
    try {
      saveFile("study.toml", await (await send("/api/study.toml", { query })).blob());
    } catch (error) {
      toast(messageOf(error), "problem");
    }
  });
  return (
    <header class="masthead" ref={header}>
      <div class="brand">
        <img src={icon} alt="trailwise" width="28" height="28" />
        <div>
          <h1>{study.title}</h1>
          <small aria-live="polite">{overview.data ? sizes(overview.data) : "Reading the trails"}</small>
        </div>
      </div>
      <Search />
      {study.spaces.length > 1 && (
        <Select
          label="Space"
          hideLabel
          value={focus.scope.space || study.spaces[0]!}
          options={study.spaces}
          onChange={(space) => {
            cameBySwitching = true;
            setSpace(space === study.spaces[0] ? "" : space);
          }}
        />
      )}
      {overview.data && overview.data.kind !== "graph" && (
        <Segmented
          label="Figure"
          hideLabel
          value={address.figure.value}
          options={FIGURES}
          onChange={address.figure.set}
        />
      )}
      <Button
        busy={download.busy}
        onClick={download.run}
        title="With the hypotheses, space and filter of this page"
      >
        Download study
      </Button>
    </header>
  );
}
