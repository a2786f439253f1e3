import { useMemo } from "preact/hooks";
import { counted } from "../../shared/format";
import { MapView } from "../../shared/map/MapView";
import { Problem } from "../../shared/notices";
import { address } from "../address";
import { Overlay } from "../Overlay";
import { isDrawingBox, useTheScene, visibleBox } from "../scene";
import type { Overview } from "../server";
import { Camera } from "./Camera";
import { Lines } from "./Lines";
import { Names } from "./Names";
import { States } from "./States";
import { BoxDrawing, PoiLayer, RawPoints } from "./Surroundings";

export function MapFigure({ overview }: { overview: Overview }) {
  const { shapes, pois, labels } = useTheScene();
  const names = address.names.value === "on" && !pois.current && labels.data?.labels;
  const unplaced = useMemo(() => {
    const all = shapes.data;
    return all?.centres.includes(Number.NaN)
      ? Array.from({ length: all.size }, (_, state) => all.place(state)).filter((place) => !place).length
      : 0;
  }, [shapes.data]);
  return (
    <MapView
      label="Map of the states. Arrow keys move it, and Enter selects the state in the middle."
      fit={overview.bounds}
      camera={address.camera}
      onMove={({ bounds }) => {
        visibleBox.value = bounds;
      }}
    >
      {shapes.data && (
        <>
          <States shapes={shapes.data} overview={overview} />
          <Lines shapes={shapes.data} />
          {names && <Names shapes={shapes.data} labels={names} />}
          <Camera shapes={shapes.data} overview={overview} />
        </>
      )}
      {pois.current && <PoiLayer found={pois.current} />}
      <RawPoints />
      {isDrawingBox.value && <BoxDrawing />}
      <Overlay>
        {unplaced > 0 && <p>Not on the map: {counted(unplaced, "state")} without a place.</p>}
        {isDrawingBox.value && <p>Drag a box over the map.</p>}
        <Problem error={shapes.error} retry={shapes.reload} />
      </Overlay>
    </MapView>
  );
}
