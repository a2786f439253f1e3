import type {
  GeoJSONSource,
  LayerSpecification,
  MapGeoJSONFeature,
  MapLayerMouseEvent,
  Map as MapLibre,
} from "maplibre-gl";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { hideTooltip, showTooltip } from "../tooltip";
import { useMap } from "./MapView";

type WithoutSource<T> = T extends { source: string } ? Omit<T, "id" | "source"> : never;
export type Style = WithoutSource<LayerSpecification>;

/** For symbol layers. OpenFreeMap has this font; without it, the browser draws one of its own. */
export const MAP_FONT = ["Noto Sans Bold"];

interface GeoLayerProps {
  /** The source's id. Its layers are `id:0`, `id:1` and so on. */
  id: string;
  /** GeoJSON or its address. It is sent to the map again when it is another object, so memoise it. */
  data: GeoJSON.GeoJSON | string;
  /** Bottom first. The first is the one that answers the pointer. Paint may change freely. */
  styles: Style[];
  /** Layers with a higher level lie on top, whenever they were added. */
  level?: number;
  onClick?: (feature: MapGeoJSONFeature, event: MapLayerMouseEvent) => void;
  tooltip?: (feature: MapGeoJSONFeature) => ComponentChildren;
}

/** The lowest layer of data with a higher level. */
export const layerAbove = (map: MapLibre, level: number) =>
  map.getLayersOrder().find((each) => {
    const metadata = map.getLayer(each)?.metadata as { level?: number } | undefined;
    return (metadata?.level ?? -Infinity) > level;
  });

/** GeoJSON on the map, for as long as this is inside a `<MapView>`. */
export function GeoLayer(props: GeoLayerProps) {
  const { id, data, styles, level = 0 } = props;
  const map = useMap();
  const latest = useRef(props);
  latest.current = props;
  const sent = useRef(data);
  const layerId = (index: number) => `${id}:${index}`;
  const shape = JSON.stringify([id, level, styles.map((style) => ({ ...style, paint: null }))]);

  useLayoutEffect(() => {
    map.addSource(id, { type: "geojson", data });
    sent.current = data;
    const above = layerAbove(map, level);
    const ids = styles.map((style, index) => {
      map.addLayer(
        { ...style, id: layerId(index), source: id, metadata: { level } } as LayerSpecification,
        above,
      );
      return layerId(index);
    });
    const { style } = map.getCanvas();
    const listeners = [
      map.on("click", layerId(0), (event) => latest.current.onClick?.(event.features![0]!, event)),
      map.on("mousemove", layerId(0), (event) => {
        const { onClick, tooltip } = latest.current;
        if (onClick) style.cursor = "pointer";
        if (tooltip) showTooltip(event.originalEvent, tooltip(event.features![0]!));
      }),
      map.on("mouseleave", layerId(0), leave),
    ];
    function leave() {
      if (latest.current.onClick) style.cursor = "";
      if (latest.current.tooltip) hideTooltip();
    }
    return () => {
      leave();
      for (const listener of listeners) listener.unsubscribe();
      for (const each of ids) map.removeLayer(each);
      map.removeSource(id);
    };
  }, [shape]);

  useLayoutEffect(() => {
    if (sent.current !== data) map.getSource<GeoJSONSource>(id)!.setData(data);
    sent.current = data;
  }, [data]);

  // Even a value that has not changed would have the whole map drawn again.
  useLayoutEffect(() => {
    styles.forEach(({ paint = {} }, index) => {
      for (const [name, value] of Object.entries(paint)) {
        map.setPaintProperty(layerId(index), name as "fill-color", value as string);
      }
    });
  }, [JSON.stringify(styles.map((style) => style.paint))]);
  return null;
}
