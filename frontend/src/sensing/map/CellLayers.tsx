// The three ways to draw a feed's cells.
import type { ExpressionSpecification } from "maplibre-gl";
import { useMemo } from "preact/hooks";
import { classify, type Method } from "../../shared/classes";
import { Facts } from "../../shared/controls";
import { counted, formatCompact, formatNumber, withUnit } from "../../shared/format";
import { Legend, Swatches } from "../../shared/Legend";
import { GeoLayer, MAP_FONT, type Style } from "../../shared/map/GeoLayer";
import { fitTo, useMap } from "../../shared/map/MapView";
import { type Bounds, boxFeature, featureCollection, pointFeature } from "../../shared/map/view";
import { colorOf, colorScale, inkOn, type Ramp, rampColor } from "../../shared/ramps";
import { type Cell, type Channel, channelTitle } from "../readings";
import { cluster } from "./clusters";
import { SurfaceLayer } from "./SurfaceLayer";
import { surface } from "./surface";

export const VIEWS = { clusters: "Clusters", grid: "Grid", heat: "Heat map" };
export type View = keyof typeof VIEWS;
/** How many times each view halves a map tile of 512 pixels for its cells. */
export const FINENESS: Record<View, number> = { clusters: 5, grid: 5, heat: 6 };

const CLUSTER_GAP = 54;
// From here on, a cluster is mostly one spot, which no zoom would part.
const CLOSE_ZOOM = 17;

const CLUSTER_STYLES: Style[] = [
  {
    type: "circle",
    paint: {
      "circle-color": ["get", "color"],
      "circle-radius": ["interpolate", ["linear"], ["log10", ["get", "count"]], 0, 7, 0.3, 12, 3, 22, 6, 25],
      "circle-stroke-color": "#17222b59",
      "circle-stroke-width": 1,
    },
  },
  {
    type: "symbol",
    filter: [">", ["get", "count"], 1],
    layout: {
      "text-field": ["get", "label"],
      "text-font": MAP_FONT,
      "text-size": 11.5,
      "text-allow-overlap": true,
    },
    paint: { "text-color": ["get", "ink"] },
  },
];
const GRID_STYLES: Style[] = [
  {
    type: "fill",
    paint: { "fill-color": ["get", "color"], "fill-opacity": 0.8, "fill-outline-color": "#ffffff" },
  },
];
// The surface shows the values. These cells only answer the pointer.
const UNSEEN_STYLES: Style[] = [{ type: "fill", paint: { "fill-opacity": 0 } }];
const STYLES = { clusters: CLUSTER_STYLES, grid: GRID_STYLES, heat: UNSEEN_STYLES };

interface LayerProps {
  view: View;
  cells: Cell[];
  level: number;
  unit: string | null;
  zoom: number;
  channel: Channel | undefined;
  method: Method;
  ramp: Ramp;
  onPick: (bounds: Bounds) => void;
}

export function CellLayers(props: LayerProps) {
  if (!props.cells.length) return null;
  const counting = props.cells.every(({ mean }) => mean === null);
  return props.view === "heat" && counting ? (
    <Density {...props} />
  ) : (
    <Coloured key={props.view} {...props} />
  );
}

function Coloured({ view, cells, level, unit, zoom, channel, method, ramp, onPick }: LayerProps) {
  const map = useMap();
  const clustered = view === "clusters";
  const { shown, scale, data, valued } = useMemo(() => {
    const shown = clustered ? cluster(cells, zoom, CLUSTER_GAP, unit) : cells;
    const valued = shown.some(({ mean }) => mean !== null);
    const values = shown.map((cell) => (valued ? cell.mean : cell.count));
    const scale = colorScale(classify(values, method, 6), ramp);
    const features = shown.map((cell, index) => {
      const color = colorOf(values[index], scale);
      const properties = {
        index,
        count: cell.count,
        color,
        ink: inkOn(color),
        label: formatCompact(cell.count),
      };
      return clustered ? pointFeature(cell.lon, cell.lat, properties) : boxFeature(cell.bounds, properties);
    });
    return { shown, scale, valued, data: featureCollection(features) };
  }, [cells, clustered && zoom, method, ramp]);
  const smooth = useMemo(() => view === "heat" && surface(cells, level, unit), [cells]);

  function pick(cell: Cell | undefined) {
    if (!cell) return;
    if (clustered && cell.count > 1 && map.getZoom() < CLOSE_ZOOM) fitTo(map, cell.bounds, true);
    else onPick(cell.bounds);
  }
  const describe = (cell: Cell | undefined) =>
    cell && (
      <>
        <strong>{counted(cell.count, "point")}</strong>
        {valued && (
          <Facts
            rows={[
              ["Mean", withUnit(cell.mean, unit)],
              ["Range", cell.count > 1 && `${formatNumber(cell.min)} to ${formatNumber(cell.max)}`],
            ]}
          />
        )}
      </>
    );
  return (
    <>
      <GeoLayer
        id={view}
        data={data}
        styles={STYLES[view]}
        onClick={({ properties }) => pick(shown[properties.index])}
        tooltip={({ properties }) => describe(shown[properties.index])}
      />
      {smooth && <SurfaceLayer surface={smooth} scale={scale} />}
      <div class="map-corner bottom-left">
        <div>
          <Legend
            title={valued && channel ? `Mean ${channelTitle(channel)}` : "Points"}
            scale={scale}
            whole={!valued}
          />
          {clustered && valued && <small class="legend-note">Numbers count points</small>}
        </div>
      </div>
    </>
  );
}

function Density({ cells, ramp }: LayerProps) {
  const data = useMemo(() => {
    // Against the very fullest cell, one sensor that stands still would outshine everything else.
    const counts = Float64Array.from(cells, ({ count }) => count).sort();
    const full = counts[Math.floor(0.97 * counts.length)]!;
    const weight = (count: number) => Math.min(0.15 + count / full, 3);
    return featureCollection(
      cells.map(({ lon, lat, count }) => pointFeature(lon, lat, { weight: weight(count) })),
    );
  }, [cells]);
  const stops = [0.1, 0.3, 0.55, 0.8, 1].flatMap((density, index) => [density, rampColor(ramp, index / 4)]);
  const color = ["interpolate", ["linear"], ["heatmap-density"], 0, `${rampColor(ramp, 0)}00`, ...stops];
  const paint = {
    "heatmap-weight": ["get", "weight"] as ExpressionSpecification,
    "heatmap-color": color as ExpressionSpecification,
    "heatmap-radius": 24,
    "heatmap-intensity": 0.9,
    "heatmap-opacity": 0.85,
  };
  const items = ["Many", "Some", "Few"].map((label, index) => ({
    label,
    color: rampColor(ramp, 1 - index / 2),
  }));
  return (
    <>
      <GeoLayer id="density" data={data} styles={[{ type: "heatmap", paint }]} />
      <div class="map-corner bottom-left">
        <Swatches title="Points" items={items} />
      </div>
    </>
  );
}
