// What lies under the data: a graticule at once, and the base map if and when it can be had.
import type { GeoJSONSource, Map as MapLibre, StyleSpecification } from "maplibre-gl";
import { request } from "../api";

const GRATICULE = "graticule";
export const BASE = "base:";

export const blankStyle = (): StyleSpecification => ({
  version: 8,
  sources: { [GRATICULE]: { type: "geojson", data: { type: "MultiLineString", coordinates: [] } } },
  layers: [
    { id: "ground", type: "background", paint: { "background-color": "#eef1f2" } },
    { id: GRATICULE, type: "line", source: GRATICULE, paint: { "line-color": "#dde3e6" } },
  ],
});

/** Multiples of a round step that cover the range, and as much again on each side. */
function roundValues(low: number, high: number, rough: number): number[] {
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough)!;
  const first = Math.floor((2 * low - high) / step);
  return Array.from(
    { length: Math.ceil((3 * (high - low)) / step) + 2 },
    (_, index) => (first + index) * step,
  );
}

export function drawGraticule(map: MapLibre): void {
  const [west, south, east, north] = map.getBounds().toArray().flat() as [number, number, number, number];
  const { clientWidth, clientHeight } = map.getContainer();
  if (!clientWidth || !clientHeight) return;
  const lons = roundValues(west, east, ((east - west) * 90) / clientWidth);
  const lats = roundValues(south, north, ((north - south) * 90) / clientHeight).map((lat) =>
    Math.min(Math.max(lat, -85), 85),
  );
  const coordinates = [
    ...lons.map((lon) => [lats[0]!, lats.at(-1)!].map((lat) => [lon, lat])),
    ...lats.map((lat) => [lons[0]!, lons.at(-1)!].map((lon) => [lon, lat])),
  ];
  map.getSource<GeoJSONSource>(GRATICULE)?.setData({ type: "MultiLineString", coordinates });
}

let fetched: Promise<StyleSpecification | null> | undefined;

/** The server's choice of base map, fetched once. It is null where there is none, or none can be had. */
export function baseStyle(): Promise<StyleSpecification | null> {
  fetched ??= request<{ base_map: string | null }>("/site.json")
    .then(({ base_map }) => (base_map ? request<StyleSpecification>(base_map) : null))
    .then((style) => (style?.layers && style.sources ? style : null))
    .catch(() => null);
  return fetched;
}

/** Slides the base map under the data. `setStyle` would instead drop the data's layers and their state. */
export function addBaseMap(map: MapLibre, { sources, layers, glyphs, sprite }: StyleSpecification): void {
  const lowestData = map.getLayersOrder()[blankStyle().layers.length];
  if (glyphs) map.setGlyphs(glyphs);
  for (const { id, url } of typeof sprite === "string" ? [{ id: "default", url: sprite }] : (sprite ?? [])) {
    map.addSprite(id, url);
  }
  for (const [id, source] of Object.entries(sources)) map.addSource(BASE + id, source);
  for (const layer of layers) {
    const source = "source" in layer ? { source: BASE + layer.source } : {};
    // The style's background goes under the graticule, which so stays in sight wherever tiles fail.
    const before = layer.type === "background" ? GRATICULE : lowestData;
    map.addLayer({ ...layer, ...source, id: BASE + layer.id }, before);
  }
  map.on("sourcedata", (event) => {
    if (event.tile && event.sourceId.startsWith(BASE)) map.setLayoutProperty(GRATICULE, "visibility", "none");
  });
}
