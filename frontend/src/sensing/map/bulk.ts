// Where a map starts. One fix at 0°, 0°, or one holiday, must not shrink a town to a dot.
import { type Bounds, boundsOf, corners } from "../../shared/map/view";

interface Counted {
  bounds: Bounds;
  count: number;
}

const TAIL = 0.05;
// So few cells say little about where in them the points are.
const FEW = 4;

/** The cells in and around the middle nine tenths. The root keeps a sensor that stands still from being all. */
export function bulkOf<T extends Counted>(cells: T[]): T[] {
  const weight = ({ count }: Counted) => Math.sqrt(count);
  const tail = TAIL * cells.reduce((sum, cell) => sum + weight(cell), 0);
  const edges = [0, 1, 2, 3].map((side) => {
    const inwards = [...cells].sort((a, b) => (a.bounds[side]! - b.bounds[side]!) * (side < 2 ? 1 : -1));
    let passed = 0;
    for (const cell of inwards) {
      passed += weight(cell);
      if (passed > tail) return cell.bounds[side]!;
    }
    return 0;
  });
  const [west, south, east, north] = edges as Bounds;
  const room = Math.max(east - west, north - south);
  return cells.filter(
    ({ bounds }) =>
      bounds[2] >= west - room &&
      bounds[0] <= east + room &&
      bounds[3] >= south - room &&
      bounds[1] <= north + room,
  );
}

export const around = (cells: Counted[]) => boundsOf(cells.flatMap(({ bounds }) => corners(bounds)));

/** Narrows a box to its bulk. The server gives coarse cells for a large box, so this takes a few rounds. */
export async function narrow(box: Bounds, cellsIn: (box: Bounds) => Promise<Counted[]>): Promise<Bounds> {
  for (let round = 0; round < 3; round++) {
    const cells = await cellsIn(box);
    const bulk = bulkOf(cells);
    const [west, south, east, north] = around(bulk) ?? box;
    box = [Math.max(west, box[0]), Math.max(south, box[1]), Math.min(east, box[2]), Math.min(north, box[3])];
    if (bulk.length === cells.length && (round === 0 || cells.length > FEW)) break;
  }
  return box;
}
