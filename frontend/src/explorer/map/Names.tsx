import { useMemo } from "preact/hooks";
import { GeoLayer, MAP_FONT, type Style } from "../../shared/map/GeoLayer";
import { featureCollection, pointFeature } from "../../shared/map/view";
import { useTheScene } from "../scene";
import type { Shapes } from "../shapes";

const MOST_NAMES = 24;
const names = (isBeside: boolean): Style[] => [
  {
    type: "symbol",
    layout: {
      "text-field": ["get", "label"],
      "text-font": MAP_FONT,
      "text-size": 11,
      "text-max-width": 9,
      "text-padding": 7,
      ...(isBeside && { "text-variable-anchor": ["left", "right"], "text-radial-offset": 1.2 }),
      "symbol-sort-key": ["get", "rank"],
    },
    paint: { "text-color": "#27333d", "text-halo-color": "#ffffffdd", "text-halo-width": 1.4 },
  },
];

/** The names of the states that stand out, so that a map without tiles can still be read. */
export function Names({ shapes, labels }: { shapes: Shapes; labels: string[] }) {
  const { paint, flows } = useTheScene();
  const chosen = flows.data?.state.index;
  const data = useMemo(() => {
    const weight = (state: number) => (state === chosen ? 2 : (paint.data?.weightOf(state) ?? 0));
    const states = [...labels.keys()].filter((state) => weight(state) > 0.1 && shapes.place(state));
    const named = states.sort((a, b) => weight(b) - weight(a)).slice(0, MOST_NAMES);
    return featureCollection(
      named.map((state, rank) => pointFeature(...shapes.place(state)!, { label: labels[state], rank })),
    );
  }, [paint.data, chosen]);
  return <GeoLayer id="names" level={4} data={data} styles={names(!shapes.triangles.length)} />;
}
