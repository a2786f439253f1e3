import { useEffect } from "preact/hooks";
import { fitTo, MapView, useMap } from "../../shared/map/MapView";
import { boundsOf } from "../../shared/map/view";
import { Problem } from "../../shared/notices";
import { address } from "../address";
import { Overlay } from "../Overlay";
import { isDrawingBox, summoned, useTheScene, visibleBox } from "../scene";
import type { Overview } from "../server";
import type { Shapes } from "../shapes";
import { Lines } from "./Lines";
import { Names } from "./Names";
import { States } from "./States";
import { BoxDrawing, PoiLayer, RawPoints } from "./Surroundings";

export function MapFigure({ overview }: { overview: Overview }) {
  const { shapes, pois, labels } = useTheScene();
  const names = address.names.value === "on" && !pois.current && labels.data?.labels;
  return (
    <MapView
      label="Map of the states. Arrow keys move it, and Enter selects the state in the middle."
      fit={overview.bounds}
      camera={address.camera}
      onMove={({ bounds }) => {
        visibleBox.value = bounds;
      }}
    >
      {shapes.data && (
        <>
          <States shapes={shapes.data} overview={overview} />
          <Lines shapes={shapes.data} />
          {names && <Names shapes={shapes.data} labels={names} />}
          <Camera shapes={shapes.data} overview={overview} />
        </>
      )}
      {pois.current && <PoiLayer found={pois.current} />}
      <RawPoints />
      {isDrawingBox.value && <BoxDrawing />}
      <Overlay>
        {isDrawingBox.value && <p>Drag a box over the map.</p>}
        <Problem error={shapes.error} retry={shapes.reload} />
      </Overlay>
    </MapView>
  );
}

/** Brings into view what a list has asked for, if it is not in view already. */
function Camera({ shapes, overview }: { shapes: Shapes; overview: Overview }) {
  const map = useMap();
  const wanted = summoned.value;
  const chosen = useTheScene().flows.data?.state.index;
  // The panel that a click opens makes the map smaller, and must not push the state out of it.
  useEffect(() => {
    const place = chosen === undefined ? null : shapes.place(chosen);
    const follow = () => place && !map.getBounds().contains(place) && map.easeTo({ center: place });
    follow();
    return map.on("resize", follow).unsubscribe;
  }, [chosen]);
  useEffect(() => {
    if (!wanted) return;
    summoned.value = null;
    const box =
      wanted.box ??
      boundsOf((wanted.states ?? []).map((state) => shapes.place(state)).filter((place) => !!place));
    if (!box) return;
    const [west, south, east, north] = box;
    const isSeen = map.getBounds().contains([west, south]) && map.getBounds().contains([east, north]);
    if (west < east || south < north) fitTo(map, box, true);
    else if (!isSeen) map.easeTo({ center: [west, south] });
  }, [wanted]);
  return (
    <button
      type="button"
      class="refit"
      title="Show all states"
      aria-label="Show all states"
      onClick={() => fitTo(map, overview.bounds!, true)}
    >
      <svg viewBox="0 0 16 16" width="15" height="15" aria-hidden="true">
        <path d="M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4" fill="none" stroke="currentColor" stroke-width="2" />
      </svg>
    </button>
  );
}
