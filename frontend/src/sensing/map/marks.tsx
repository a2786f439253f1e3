// What shows the chosen place or area.
import { useMemo } from "preact/hooks";
import { GeoLayer, type Style } from "../../shared/map/GeoLayer";
import { type Bounds, boxFeature, pointFeature } from "../../shared/map/view";

const MARK: Style = {
  type: "circle",
  paint: {
    "circle-radius": 7,
    "circle-color": "#ffffff",
    "circle-stroke-color": "#17222b",
    "circle-stroke-width": 3,
  },
};

/** Marks one place, above everything else. */
export function Mark({ lon, lat }: { lon: number; lat: number }) {
  const data = useMemo(() => pointFeature(lon, lat), [lon, lat]);
  return <GeoLayer id="mark" level={2} data={data} styles={[MARK]} />;
}

export function Outline({ bounds }: { bounds: Bounds }) {
  const data = useMemo(() => boxFeature(bounds), [String(bounds)]);
  return (
    <GeoLayer
      id="outline"
      level={1}
      data={data}
      styles={[{ type: "line", paint: { "line-color": "#17222b", "line-width": 2 } }]}
    />
  );
}
