import { useLayoutEffect } from "preact/hooks";
import { classOf } from "../../shared/classes";
import { layerAbove } from "../../shared/map/GeoLayer";
import { useMap } from "../../shared/map/MapView";
import { channels, type Scale } from "../../shared/ramps";
import type { Surface } from "./surface";

const ID = "surface";
// The picture fades in between these two degrees of nearness.
const [UNSEEN, SOLID] = [0.08, 0.5];

function painted({ width, height, values, nearness }: Surface, scale: Scale): HTMLCanvasElement {
  const colors = scale.colors.map(channels);
  const image = new ImageData(width, height);
  nearness.forEach((near, at) => {
    if (!near) return;
    image.data.set(colors[classOf(values[at]!, scale)]!, 4 * at);
    image.data[4 * at + 3] = (255 * (near - UNSEEN)) / (SOLID - UNSEEN);
  });
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d")!.putImageData(image, 0, 0);
  return canvas;
}

/** A surface in the colours of a scale, above the base map and below the other layers. */
export function SurfaceLayer({ surface, scale }: { surface: Surface; scale: Scale }) {
  const map = useMap();
  useLayoutEffect(() => {
    const [west, south, east, north] = surface.bounds;
    map.addSource(ID, {
      type: "canvas",
      canvas: painted(surface, scale),
      animate: false,
      coordinates: [
        [west, north],
        [east, north],
        [east, south],
        [west, south],
      ],
    });
    const paint = { "raster-opacity": 0.75, "raster-fade-duration": 0 };
    map.addLayer({ id: ID, source: ID, type: "raster", paint }, layerAbove(map, -1));
    return () => {
      map.removeLayer(ID);
      map.removeSource(ID);
    };
  }, [surface, scale]);
  return null;
}
