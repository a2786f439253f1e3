// Points of interest, raw points, and the box that those are looked for in.
import { useMemo, useState } from "preact/hooks";
import { Facts } from "../../shared/controls";
import { formatNumber } from "../../shared/format";
import { GeoLayer, MAP_FONT, type Style } from "../../shared/map/GeoLayer";
import { useMap } from "../../shared/map/MapView";
import { type Bounds, featureCollection, pointFeature } from "../../shared/map/view";
import { setParams } from "../../shared/url";
import { address } from "../address";
import { HIGHLIGHT, INK } from "../colours";
import { isDrawingBox, useTheScene } from "../scene";
import type { Pois } from "../server";

const NAMED = 40;
const POIS: Style[] = [
  {
    type: "circle",
    paint: {
      "circle-radius": ["get", "radius"],
      // A fill would falsify the colours of the states beneath.
      "circle-opacity": 0,
      "circle-stroke-color": "#ffffff",
      "circle-stroke-width": 3.5,
    },
  },
  {
    type: "circle",
    paint: {
      "circle-radius": ["+", 0.75, ["get", "radius"]],
      "circle-opacity": 0,
      "circle-stroke-color": "#c96a00",
      "circle-stroke-width": 2,
    },
  },
  {
    type: "symbol",
    filter: ["<", ["get", "at"], NAMED],
    layout: {
      "text-field": ["get", "name"],
      "text-font": MAP_FONT,
      "text-size": 11,
      "text-anchor": "top",
      "text-radial-offset": ["/", ["+", 2, ["get", "radius"]], 11],
      "symbol-sort-key": ["get", "at"],
    },
    paint: { "text-color": "#5c3100", "text-halo-color": "#ffffff", "text-halo-width": 1.5 },
  },
];
const POINTS: Style[] = [
  {
    type: "circle",
    paint: {
      "circle-radius": ["case", ["get", "open"], 8, 3],
      "circle-color": ["case", ["get", "open"], HIGHLIGHT, INK],
      "circle-stroke-color": "#ffffff",
      "circle-stroke-width": 1,
    },
  },
];
const BOX: Style[] = [
  { type: "line", paint: { "line-color": INK, "line-width": 1.5, "line-dasharray": [3, 2] } },
];

export const searchBox = (box: Bounds) =>
  setParams({ box: box.map((side) => side.toFixed(6)).join(","), point: null }, { push: true });

export function PoiLayer({ found: { pois, size } }: { found: Pois }) {
  const data = useMemo(() => {
    const largest = pois[0]?.size || 1;
    const radius = (own: number | null) => (size ? 2.5 + 20 * Math.sqrt(Math.max(own ?? 0, 0) / largest) : 5);
    return featureCollection(
      pois.map((poi, at) => pointFeature(poi.lon, poi.lat, { at, name: poi.name, radius: radius(poi.size) })),
    );
  }, [pois]);
  const tooltip = ({ properties }: GeoJSON.Feature) => (
    <>
      <strong>{properties!.name}</strong>
      {size && <Facts rows={[[size, formatNumber(pois[properties!.at]?.size)]]} />}
    </>
  );
  return <GeoLayer id="pois" level={1} data={data} styles={POIS} tooltip={tooltip} />;
}

export function RawPoints() {
  const { points, openPoint, setOpenPoint } = useTheScene();
  const listed = points.data?.points;
  const data = useMemo(() => {
    const features = (listed ?? []).flatMap((point, at) =>
      point.lon === null || point.lat === null
        ? []
        : [pointFeature(point.lon, point.lat, { at, open: point === openPoint })],
    );
    return featureCollection(features.sort((a, b) => a.properties!.open - b.properties!.open));
  }, [listed, openPoint]);
  const box = useMemo((): GeoJSON.Geometry => {
    const [west = 0, south = 0, east = 0, north = 0] = address.box.value
      .split(",")
      .map((side) => Number(side) || 0);
    const ring = [
      [west, south],
      [east, south],
      [east, north],
      [west, north],
      [west, south],
    ];
    return { type: "LineString", coordinates: ring };
  }, [address.box.value]);
  return (
    <>
      {address.box.value && <GeoLayer id="box" level={5} data={box} styles={BOX} />}
      {listed && (
        <GeoLayer
          id="points"
          level={6}
          data={data}
          styles={POINTS}
          tooltip={({ properties }) => `Point ${listed[properties.at]?.id}`}
          onClick={({ properties }) => {
            setOpenPoint(listed[properties.at]!);
            address.tab.set("context");
          }}
        />
      )}
    </>
  );
}

/** Lies over the map while a box is drawn, and so keeps the map from moving. */
export function BoxDrawing() {
  const map = useMap();
  const [corners, setCorners] = useState<number[] | null>(null);
  const spot = (event: PointerEvent) => {
    const { left, top } = map.getCanvas().getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const sides = ([x = 0, y = 0, otherX = 0, otherY = 0]: number[]) => ({
    left: Math.min(x, otherX),
    top: Math.min(y, otherY),
    width: Math.abs(x - otherX),
    height: Math.abs(y - otherY),
  });
  function finish(event: PointerEvent) {
    const { left, top, width, height } = sides([...(corners ?? spot(event)).slice(0, 2), ...spot(event)]);
    setCorners(null);
    if (width < 3 || height < 3) return;
    const [low, high] = [map.unproject([left, top + height]), map.unproject([left + width, top])];
    searchBox([low.lng, low.lat, high.lng, high.lat]);
    isDrawingBox.value = false;
  }
  const shown = corners && Object.entries(sides(corners)).map(([side, pixels]) => [side, `${pixels}px`]);
  return (
    <div
      class="drawing"
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        setCorners([...spot(event), ...spot(event)]);
      }}
      onPointerMove={(event) => corners && setCorners([...corners.slice(0, 2), ...spot(event)])}
      onPointerUp={finish}
    >
      {shown && <div style={Object.fromEntries(shown)} />}
    </div>
  );
}
