import type { MapMouseEvent } from "maplibre-gl";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { GeoLayer } from "../../shared/map/GeoLayer";
import { useMap } from "../../shared/map/MapView";
import { hideTooltip, showTooltip } from "../../shared/tooltip";
import { address, selectState } from "../address";
import { StateTip } from "../Overlay";
import { useTheScene } from "../scene";
import type { Overview } from "../server";
import { mercatorY, type Shapes } from "../shapes";
import { holdFrames } from "./frames";
import { AreaLayer, PointLayer } from "./StateLayer";

/** Up to so many areas get smooth outlines. */
const OUTLINED = 3000;
/** The layers over the states that have clicks, and tooltips, of their own. */
const CLICKED = ["points:0"];
const HOVERED = ["pois:0", ...CLICKED];

function layerFor(shapes: Shapes, { kind, bounds }: Overview) {
  if (kind === "areas") return new AreaLayer(shapes, shapes.size > OUTLINED);
  const [west, south, east, north] = bounds!;
  const area = ((east - west) / 360) * (mercatorY(south) - mercatorY(north));
  return new PointLayer(shapes, Math.sqrt(area / shapes.size) || 1);
}

/** The states in their colours. They answer the pointer, and Enter takes the one in the middle. */
export function States({ shapes, overview }: { shapes: Shapes; overview: Overview }) {
  const map = useMap();
  const scene = useTheScene();
  const latest = useRef(scene);
  latest.current = scene;
  const layer = useMemo(() => layerFor(shapes, overview), [shapes]);
  const opacity = Math.min(Math.max(Number(address.opacity.value) || 85, 10), 100) / 100;
  const clicked = useRef<number | null>(null);

  useLayoutEffect(() => {
    const lowest = map.getLayersOrder().find((id) => "level" in Object(map.getLayer(id)?.metadata));
    map.addLayer(layer, lowest);
    return () => void map.removeLayer(layer.id);
  }, [layer]);
  useLayoutEffect(() => layer.show(scene.paint.data, opacity), [layer, scene.paint.data, opacity]);

  /** A click that comes before the ids do waits for them. */
  function choose(state: number | null) {
    const ids = latest.current.labels.data?.ids;
    clicked.current = ids ? null : state;
    if (state === null || !ids) return;
    selectState(ids[state] === address.state.value ? null : (ids[state] ?? null));
  }
  useEffect(() => choose(clicked.current), [scene.labels.data]);

  useEffect(() => {
    const canvas = map.getCanvas();
    const isCovered = ({ point }: MapMouseEvent, by: string[]) => {
      const layers = by.filter((id) => map.getLayer(id));
      return layers.length > 0 && map.queryRenderedFeatures(point, { layers }).length > 0;
    };
    function hover(event: MapMouseEvent) {
      if (map.isMoving() || isCovered(event, HOVERED)) return;
      const state = layer.stateAt(event.lngLat);
      const { labels, paint } = latest.current;
      const label = (labels.data?.labels ?? labels.data?.ids)?.[state];
      canvas.style.cursor = state < 0 ? "" : "pointer";
      showTooltip(event.originalEvent, label && <StateTip label={label} state={state} paint={paint.data} />);
    }
    const press = (event: KeyboardEvent) => event.key === "Enter" && choose(layer.stateAt(map.getCenter()));
    let answer: Promise<unknown> | null = null;
    function anticipate({ offsetX, offsetY }: PointerEvent) {
      const id = latest.current.labels.data?.ids[layer.stateAt(map.unproject([offsetX, offsetY]))];
      answer = id === undefined || id === address.state.value ? null : latest.current.expectClick(id);
    }
    const release = () => answer && !map.isMoving() && holdFrames(map, answer);
    const listeners = [
      map.on("mousemove", hover),
      map.on("mouseout", hideTooltip),
      map.on("click", (event) => {
        if (isCovered(event, CLICKED)) return;
        hideTooltip();
        choose(layer.stateAt(event.lngLat));
      }),
    ];
    const listening = new AbortController();
    canvas.addEventListener("keydown", press, { signal: listening.signal });
    canvas.addEventListener("pointerdown", anticipate, { signal: listening.signal });
    canvas.addEventListener("pointerup", release, { signal: listening.signal });
    return () => {
      listening.abort();
      for (const listener of listeners) listener.unsubscribe();
    };
  }, [layer]);

  const outlines = useMemo(
    (): GeoJSON.Geometry | null =>
      overview.kind === "areas" && shapes.size <= OUTLINED
        ? { type: "MultiLineString", coordinates: shapes.outlines() }
        : null,
    [shapes],
  );
  const paint = { "line-color": "#55626e", "line-width": 0.6, "line-opacity": 0.3 };
  return outlines && <GeoLayer id="outlines" data={outlines} styles={[{ type: "line", paint }]} />;
}
