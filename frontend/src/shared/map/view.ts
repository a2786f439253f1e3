/** West, south, east, north. */
export type Bounds = [number, number, number, number];

export interface Camera {
  lon: number;
  lat: number;
  zoom: number;
}

/** The box around positions of longitude and latitude, or null if there are none. */
export function boundsOf(positions: Iterable<readonly number[]>): Bounds | null {
  let [west, south, east, north] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [lon, lat] of positions as Iterable<[number, number]>) {
    [west, east] = [Math.min(west, lon), Math.max(east, lon)];
    [south, north] = [Math.min(south, lat), Math.max(north, lat)];
  }
  return west <= east ? [west, south, east, north] : null;
}

/** "zoom/lat/lon", for the address. */
export const cameraText = ({ lon, lat, zoom }: Camera) =>
  `${zoom.toFixed(2)}/${lat.toFixed(5)}/${lon.toFixed(5)}`;

export function parseCamera(text: string): Camera | null {
  const [zoom = Number.NaN, lat = Number.NaN, lon = Number.NaN] = text.split("/").map(Number.parseFloat);
  return zoom >= -2 && zoom <= 24 && Math.abs(lat) <= 90 && Number.isFinite(lon) ? { lon, lat, zoom } : null;
}

export const featureCollection = (features: GeoJSON.Feature[]): GeoJSON.FeatureCollection => ({
  type: "FeatureCollection",
  features,
});

export const pointFeature = (lon: number, lat: number, properties: object = {}): GeoJSON.Feature => ({
  type: "Feature",
  geometry: { type: "Point", coordinates: [lon, lat] },
  properties,
});

export const corners = ([west, south, east, north]: Bounds) => [
  [west, south],
  [east, south],
  [east, north],
  [west, north],
  [west, south],
];

export const boxFeature = (bounds: Bounds, properties: object = {}): GeoJSON.Feature => ({
  type: "Feature",
  geometry: { type: "Polygon", coordinates: [corners(bounds)] },
  properties,
});
