import type { Map as MapLibre } from "maplibre-gl";

const LONGEST_HOLD_MS = 100;

/**
 * Puts off the map's next frame until an answer is in the page. MapLibre draws all again whenever a button
 * comes up, though nothing has changed, and without a graphics card the answer would wait behind that.
 */
export async function holdFrames(map: MapLibre, answer: Promise<unknown>): Promise<void> {
  const pause = (milliseconds = 0) => new Promise((done) => setTimeout(done, milliseconds));
  map.triggerRepaint = () => {};
  await Promise.race([answer.then(() => pause()), pause(LONGEST_HOLD_MS)]);
  Reflect.deleteProperty(map, "triggerRepaint");
  map.triggerRepaint();
}
