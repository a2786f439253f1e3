import { useEffect, useRef } from "preact/hooks";
import { Button, Tabs } from "../shared/controls";
import { Loaded, Overlays, Problem, Spinner } from "../shared/notices";
import { go } from "../shared/url";
import { address, selectState, setFilter, TABS } from "./address";
import { GraphFigure } from "./graph/GraphFigure";
import { Header } from "./Header";
import { MapFigure } from "./map/MapFigure";
import { Colours } from "./panels/Colours";
import { Context } from "./panels/Context";
import { Filter } from "./panels/Filter";
import { Hypotheses } from "./panels/Hypotheses";
import { Inspector } from "./panels/Inspector";
import { isDrawingBox, SceneContext, showsMap, useGet, useScene } from "./scene";
import type { Study } from "./server";

const PANELS = { colours: Colours, hypotheses: Hypotheses, filter: Filter, context: Context };

export function App() {
  const study = useGet<Study>("study", {});
  useEffect(() => {
    if (study.data) document.title = `${study.data.title} · trailwise`;
  }, [study.data]);
  useEffect(() => {
    function leave(event: KeyboardEvent) {
      if (event.key !== "Escape" || event.defaultPrevented) return;
      if (isDrawingBox.value) isDrawingBox.value = false;
      else if (!(event.target as Element).matches("textarea, select")) selectState(null);
    }
    addEventListener("keydown", leave);
    return () => removeEventListener("keydown", leave);
  }, []);
  return (
    <>
      <Loaded from={study}>{(data) => <Explorer key={address.space.value} study={data} />}</Loaded>
      <Overlays />
    </>
  );
}

function Explorer({ study }: { study: Study }) {
  const scene = useScene(study);
  const { data: overview, error, reload } = scene.overview;
  const Panel = PANELS[address.tab.value];
  // In a narrow window, the control that was pressed may be far below the figure that it changes.
  const figure = useRef<HTMLElement>(null);
  useEffect(() => {
    figure.current?.scrollIntoView({ block: "nearest" });
  }, [address.state.value, address.trail.value, isDrawingBox.value]);
  return (
    <SceneContext.Provider value={scene}>
      <div class="explorer">
        <Header />
        {overview ? (
          <>
            <aside class="sidebar" aria-label="Controls">
              <Tabs label="Controls" value={address.tab.value} options={TABS} onChange={address.tab.set}>
                {overview.no_map && Panel === Colours && (
                  <p class="notice warning no-map">There is no map. {overview.no_map}</p>
                )}
                <Panel overview={overview} />
              </Tabs>
            </aside>
            <main class="figure" ref={figure}>
              {showsMap(overview) ? <MapFigure overview={overview} /> : <GraphFigure />}
            </main>
            {address.state.value && <Inspector overview={overview} />}
          </>
        ) : (
          <main class="empty whole">
            {error ? <Problem error={error} retry={reload} /> : <Spinner />}
            {address.filter.value && <Button onClick={() => setFilter("")}>Remove the filter</Button>}
            {error && location.search && <Button onClick={() => go("/")}>Start afresh</Button>}
          </main>
        )}
      </div>
    </SceneContext.Provider>
  );
}
