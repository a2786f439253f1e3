import { useMemo, useRef } from "preact/hooks";
import { classify } from "../../shared/classes";
import { formatTime } from "../../shared/format";
import { Legend } from "../../shared/Legend";
import { GeoLayer, type Style } from "../../shared/map/GeoLayer";
import { MapView } from "../../shared/map/MapView";
import { boundsOf, featureCollection, pointFeature } from "../../shared/map/view";
import { ACCENT, colorOf, colorScale } from "../../shared/ramps";
import { go } from "../../shared/url";
import { addressOf } from "../addresses";
import { Mark } from "../map/marks";
import { describeValue } from "../points/History";
import { type Channel, channelTitle, type Point } from "../readings";

const LINE: Style = {
  type: "line",
  layout: { "line-join": "round", "line-cap": "round" },
  paint: { "line-color": "#b4bdc6", "line-width": 11 },
};
const DOTS: Style = { type: "circle", paint: { "circle-color": ["get", "color"], "circle-radius": 4.5 } };

interface TrackProps {
  points: Point[];
  values: (number | null)[];
  channel: Channel | undefined;
  cursor: number | null;
  onCursor: (index: number) => void;
}

/** A session's way, coloured by its values. It shares the cursor with the chart. */
export function Track({ points, values, channel, cursor, onCursor }: TrackProps) {
  const { line, dots, scale } = useMemo(() => {
    const scale = colorScale(classify(values, "equal", 6), "magma");
    const placed = points.flatMap(({ lon, lat }, index) =>
      lon === null || lat === null ? [] : [{ lon, lat, index }],
    );
    const color = (index: number) => (channel ? colorOf(values[index], scale) : ACCENT);
    return {
      scale,
      line: { type: "LineString" as const, coordinates: placed.map(({ lon, lat }) => [lon, lat]) },
      dots: featureCollection(
        placed.map(({ lon, lat, index }) => pointFeature(lon, lat, { index, color: color(index) })),
      ),
    };
  }, [points, values]);
  const firstBounds = useRef<ReturnType<typeof boundsOf>>(null);
  firstBounds.current ??= boundsOf(line.coordinates);
  if (!firstBounds.current) return <p class="padded muted">This session has no places.</p>;

  function describe(index: number) {
    onCursor(index);
    return [formatTime(points[index]?.time), channel && describeValue(values[index], channel)]
      .filter(Boolean)
      .join(" · ");
  }
  function open(point: Point | undefined) {
    if (point) go(addressOf("map", { point: point.id, at: `17/${point.lat}/${point.lon}` }));
  }
  const marked = cursor === null ? undefined : points[cursor];
  return (
    <div class="map-frame">
      <MapView label="The session's track" fit={firstBounds.current} embedded>
        <GeoLayer id="way" data={line} styles={[LINE]} />
        <GeoLayer
          id="track"
          data={dots}
          styles={[DOTS]}
          tooltip={({ properties }) => describe(properties.index)}
          onClick={({ properties }) => open(points[properties.index])}
        />
        {marked?.lat != null && marked.lon != null && <Mark lon={marked.lon} lat={marked.lat} />}
        {channel && (
          <div class="map-corner bottom-left">
            <Legend title={channelTitle(channel)} scale={scale} />
          </div>
        )}
      </MapView>
    </div>
  );
}
