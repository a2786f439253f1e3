import "maplibre-gl/dist/maplibre-gl.css";
import { Map as MapLibre, NavigationControl, ScaleControl, setWorkerUrl } from "maplibre-gl";
import workerUrl from "maplibre-gl/dist/maplibre-gl-worker.mjs?worker&url";
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Problem } from "../notices";
import { hideTooltip } from "../tooltip";
import type { Param } from "../url";
import { addBaseMap, BASE, baseStyle, blankStyle, drawGraticule } from "./ground";
import { type Bounds, cameraText, parseCamera } from "./view";

// A bundler cannot see which file MapLibre starts as its worker, and without it no data is drawn.
setWorkerUrl(workerUrl);

const MapContext = createContext<MapLibre | null>(null);

/** The map, for a child of `<MapView>`. */
export const useMap = () => useContext(MapContext)!;

export interface Viewport {
  bounds: Bounds;
  zoom: number;
}

interface MapViewProps {
  label: string;
  /** What to show at first, and again whenever it changes. A camera from the address wins at first. */
  fit?: Bounds | null;
  /** The parameter of the address that keeps the camera. */
  camera?: Param<string>;
  onMove?: (viewport: Viewport) => void;
  onReady?: (map: MapLibre) => void;
  /** In a page that scrolls, the wheel and one finger scroll the page. */
  embedded?: boolean;
  /** Layers, and things to lay over the map (classes `map-corner top-left` and the like). */
  children?: ComponentChildren;
}

export function fitTo(map: MapLibre, [west, south, east, north]: Bounds, animate = false): void {
  const { clientWidth, clientHeight } = map.getContainer();
  const side = Math.min(48, clientWidth / 10, clientHeight / 8);
  // Labels need room at the sides.
  const beside = Math.min(96, clientWidth / 10);
  // The scale is at the bottom, and in a narrow map the legend too.
  const padding = { top: side, left: beside, right: beside, bottom: side * (clientWidth < 560 ? 2.4 : 1.8) };
  map.fitBounds([west, Math.max(south, -85), east, Math.min(north, 85)], { padding, maxZoom: 17, animate });
}

/** A map that fills its parent. Tests find the map as its element's `.map`. */
export function MapView(props: MapViewProps) {
  const { label, fit, camera, embedded, children } = props;
  const holder = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const [map, setMap] = useState<MapLibre | null>(null);
  const [failed, setFailed] = useState(false);
  const placed = useRef(!!parseCamera(camera?.value ?? ""));
  const fitted = useRef<string | null>(null);

  useLayoutEffect(() => {
    const container = holder.current!;
    const start = parseCamera(camera?.value ?? "") ?? { lon: 10, lat: 30, zoom: 1 };
    let made: MapLibre;
    try {
      made = new MapLibre({
        container,
        style: blankStyle(),
        center: [start.lon, start.lat],
        zoom: start.zoom,
        maxZoom: 20,
        maxPitch: 0,
        // A label that fades in has the whole map drawn again for a third of a second.
        fadeDuration: 0,
        dragRotate: false,
        cooperativeGestures: embedded,
        locale: { "Map.Title": label },
      });
      made.touchZoomRotate.disableRotation();
    } catch {
      return setFailed(true);
    }
    let removed = false;
    made.keyboard.disableRotation();
    made.addControl(new NavigationControl({ showCompass: false }), "top-right");
    made.addControl(new ScaleControl(), "bottom-right");
    Object.assign(container, { map: made });

    made.on("error", (event) => {
      // Tiles, fonts and icons that cannot be had are no fault of the page.
      const ofBase = "sourceId" in event ? String(event.sourceId).startsWith(BASE) : "url" in event.error;
      if (!ofBase) console.error(event.error);
    });
    made.on("movestart", hideTooltip);
    made.once("style.load", () => {
      const report = () => {
        drawGraticule(made);
        latest.current.onMove?.({
          bounds: made.getBounds().toArray().flat() as Bounds,
          zoom: made.getZoom(),
        });
      };
      if (latest.current.fit && !placed.current) fitTo(made, latest.current.fit);
      report();
      made.on("moveend", () => {
        if (removed) return;
        report();
        const { lng, lat } = made.getCenter().wrap();
        latest.current.camera?.set(cameraText({ lon: lng, lat, zoom: made.getZoom() }));
      });
      setMap(made);
      latest.current.onReady?.(made);
      baseStyle().then((style) => style && !removed && addBaseMap(made, style));
    });
    return () => {
      removed = true;
      hideTooltip();
      // The layers inside take themselves off the map first.
      queueMicrotask(() => made.remove());
    };
  }, []);

  useEffect(() => {
    if (!map || !fit) return;
    if (fitted.current !== null || !placed.current) fitTo(map, fit);
    fitted.current = String(fit);
  }, [map, String(fit)]);

  // The back button changes the address, and the map follows.
  useEffect(() => {
    const follow = () => {
      const wanted = parseCamera(latest.current.camera?.value ?? "");
      if (wanted) map?.jumpTo({ center: [wanted.lon, wanted.lat], zoom: wanted.zoom });
    };
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, [map]);

  return (
    <div class="map">
      <div ref={holder} />
      {failed && <Problem error="The map needs WebGL, which this browser lacks or has turned off." />}
      {map && <MapContext.Provider value={map}>{children}</MapContext.Provider>}
    </div>
  );
}
