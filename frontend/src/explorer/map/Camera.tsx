import type { Map as MapLibre } from "maplibre-gl";
import { useEffect, useRef } from "preact/hooks";
import { fitTo, useMap } from "../../shared/map/MapView";
import { type Bounds, boundsOf } from "../../shared/map/view";
import { address } from "../address";
import { levelsCloser, MOST_LINES } from "../flows";
import { useTheScene, zoomRequest } from "../scene";
import type { Overview } from "../server";
import type { Shapes } from "../shapes";

function bringIntoView(map: MapLibre, box: Bounds): void {
  const [west, south, east, north] = box;
  if (west < east || south < north) {
    const { clientWidth, clientHeight } = map.getContainer();
    // Labels need room at the sides, and the legend below.
    const [side, top, bottom] = [
      Math.min(clientWidth / 6, 110),
      clientHeight / 14,
      Math.min(clientHeight / 4, 200),
    ];
    map.fitBounds(box, { padding: { left: side, right: side, top, bottom }, maxZoom: 17 });
  } else if (!map.getBounds().contains([west, south])) {
    map.easeTo({ center: [west, south] });
  }
}

/** Moves the map where something would else be out of sight. */
export function Camera({ shapes, overview }: { shapes: Shapes; overview: Overview }) {
  const map = useMap();
  const flows = useTheScene().flows.data;
  const placesOf = (states: number[]) =>
    states.map((state) => shapes.place(state)).filter((place) => !!place);
  // An address that has both a state and a camera is shown as it is.
  const linked = useRef(address.camera.value ? address.state.value : null);

  useEffect(() => {
    const place = flows && shapes.place(flows.state.index);
    if (!place) return;
    const isLinked = linked.current === flows.state.id;
    linked.current = null;
    const ends = placesOf(flows.transitions.slice(0, MOST_LINES).map((flow) => flow.index));
    const { clientWidth, clientHeight } = map.getContainer();
    const closer = levelsCloser(
      ends.map((end) => map.project(end).dist(map.project(place))),
      Math.min(clientWidth, clientHeight) / 2,
    );
    const follow = () => map.isMoving() || bringIntoView(map, [...place, ...place]);
    if (!isLinked && closer > 0) {
      map.easeTo({ center: place, zoom: Math.min(map.getZoom() + closer, 18) });
    } else if (!isLinked) {
      follow();
    }
    // The panel that a click opens makes the map smaller, and must not push the state out of it.
    return map.on("resize", follow).unsubscribe;
  }, [flows?.state.id]);

  const wanted = zoomRequest.value;
  useEffect(() => {
    zoomRequest.value = null;
    const box = wanted?.box ?? boundsOf(placesOf(wanted?.states ?? []));
    if (box) bringIntoView(map, box);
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
