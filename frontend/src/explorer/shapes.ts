// The states' places and outlines, as the arrays that WebGL draws and the pointer searches.
import earcut from "earcut";

type Position = [number, number];

interface Run {
  start: number;
  end: number;
  top: number;
  bottom: number;
}

const RUN = 3 * 2048;
const BOX = [0, 1, 2, 0, 2, 3];

export const mercatorY = (lat: number) =>
  -Math.asinh(Math.tan((Math.min(Math.max(lat, -89), 89) * Math.PI) / 180)) / (2 * Math.PI);

/** Drawn positions are Web Mercator offsets from `origin`, in widths of the world. */
export class Shapes {
  readonly origin: Position;
  readonly size: number;
  readonly centres: Float32Array;
  readonly corners: Float32Array;
  /** Each corner's state. */
  readonly owners: Float32Array;
  readonly triangles: Uint32Array;
  /** The width of an ordinary area. */
  readonly usualWidth: number;
  /** Stretches of `triangles` with their extents, so that those out of sight can be passed over. */
  private readonly runs: Run[];
  private readonly centreDegrees: Float32Array;
  private readonly cornerDegrees: Float32Array;
  private readonly ringEnds: Int32Array;
  private readonly ringOwners: Int32Array;

  /** From the bytes of /api/shapes. */
  constructor(bytes: ArrayBuffer) {
    this.origin = [...new Float64Array(bytes, 0, 2)] as Position;
    const [states = 0, rings = 0, corners = 0] = new Int32Array(bytes, 16, 3);
    this.size = states;
    this.centreDegrees = new Float32Array(bytes, 28, 2 * states);
    this.ringEnds = new Int32Array(bytes, 28 + 8 * states, rings);
    this.ringOwners = new Int32Array(bytes, 28 + 8 * states + 4 * rings, rings);
    this.cornerDegrees = new Float32Array(bytes, 28 + 8 * (states + rings), 2 * corners);
    this.centres = this.projected(this.centreDegrees);
    this.corners = this.projected(this.cornerDegrees);
    this.owners = new Float32Array(corners);
    this.triangles = this.triangulated();
    this.runs = this.boundedRuns();
    this.usualWidth = this.medianWidth();
  }

  place(state: number): Position | null {
    const place = this.degrees(this.centreDegrees, state);
    return Number.isNaN(place[0] + place[1]) ? null : place;
  }

  /** The rings of one state, or of all. */
  outlines(state?: number): Position[][] {
    const found = [];
    for (let ring = 0; ring < this.ringEnds.length; ring++) {
      const start = this.ringStart(ring);
      if (state !== undefined && this.owners[start] !== state) continue;
      const length = this.ringEnds[ring]! - start;
      found.push(Array.from({ length }, (_, corner) => this.degrees(this.cornerDegrees, start + corner)));
    }
    return found;
  }

  offset(lon: number, lat: number): Position {
    const east = ((((lon - this.origin[0] + 180) % 360) + 360) % 360) - 180;
    return [east / 360, mercatorY(lat) - mercatorY(this.origin[1])];
  }

  /** From where to where in `triangles` are all that reach between two heights. Cells come row by row. */
  span(top: number, bottom: number): [number, number] {
    const within = this.runs.filter((run) => run.top <= bottom && run.bottom >= top);
    return [within[0]?.start ?? 0, within.at(-1)?.end ?? 0];
  }

  /** The state whose area holds a position, or -1. */
  areaAt([x, y]: Position): number {
    const { corners, triangles } = this;
    const side = (from: number, to: number) =>
      (corners[to]! - corners[from]!) * (y - corners[from + 1]!) -
      (corners[to + 1]! - corners[from + 1]!) * (x - corners[from]!);
    const [start, end] = this.span(y, y);
    for (let at = start; at < end; at += 3) {
      const a = 2 * triangles[at]!;
      const b = 2 * triangles[at + 1]!;
      const c = 2 * triangles[at + 2]!;
      const below = corners[a + 1]! > y;
      if (below === corners[b + 1]! > y && below === corners[c + 1]! > y) continue;
      const sides = [side(a, b), side(b, c), side(c, a)];
      if (sides.every((each) => each >= 0) || sides.every((each) => each <= 0)) return this.owners[a / 2]!;
    }
    return -1;
  }

  /** The state with the nearest centre, of those that reach the position, or -1. */
  centreAt([x, y]: Position, reach: (state: number) => number, farthest: number): number {
    let [found, least] = [-1, farthest ** 2];
    for (let state = 0; state < this.size; state++) {
      const square = (this.centres[2 * state]! - x) ** 2 + (this.centres[2 * state + 1]! - y) ** 2;
      if (square < least && square <= reach(state) ** 2) [found, least] = [state, square];
    }
    return found;
  }

  private ringStart = (ring: number) => (ring ? this.ringEnds[ring - 1]! : 0);

  private degrees(offsets: Float32Array, at: number): Position {
    return [this.origin[0] + offsets[2 * at]!, this.origin[1] + offsets[2 * at + 1]!];
  }

  private projected(offsets: Float32Array): Float32Array {
    const [result, lat] = [new Float32Array(offsets.length), this.origin[1]];
    const top = mercatorY(lat);
    for (let at = 0; at < offsets.length; at += 2) {
      result[at] = offsets[at]! / 360;
      // A grid's corners share their latitudes, and the projection is the slow part.
      const repeats = offsets[at + 1] === offsets[at - 1];
      result[at + 1] = repeats ? result[at - 1]! : mercatorY(lat + offsets[at + 1]!) - top;
    }
    return result;
  }

  private triangulated(): Uint32Array {
    const { corners, ringEnds, ringOwners } = this;
    const triangles = new Uint32Array(3 * (this.owners.length + ringEnds.length));
    let filled = 0;
    for (let ring = 0, last = 0; ring < ringEnds.length; ring = ++last) {
      while (ringOwners[last + 1] === -1) last++;
      const start = this.ringStart(ring);
      const end = ringEnds[last]!;
      this.owners.fill(ringOwners[ring]!, start, end);
      const holes = last > ring ? Array.from(ringEnds.subarray(ring, last), (at) => at - start) : undefined;
      const isBox = end - start === 5 && this.isBox(2 * start);
      for (const corner of isBox ? BOX : earcut(corners.subarray(2 * start, 2 * end), holes)) {
        triangles[filled++] = start + corner;
      }
    }
    return triangles.subarray(0, filled);
  }

  private boundedRuns(): Run[] {
    const { corners, triangles } = this;
    return Array.from({ length: Math.ceil(triangles.length / RUN) }, (_, run) => {
      const [start, end] = [run * RUN, Math.min((run + 1) * RUN, triangles.length)];
      let [top, bottom] = [Infinity, -Infinity];
      for (let at = start; at < end; at++) {
        top = Math.min(top, corners[2 * triangles[at]! + 1]!);
        bottom = Math.max(bottom, corners[2 * triangles[at]! + 1]!);
      }
      return { start, end, top, bottom };
    });
  }

  private isBox(at: number): boolean {
    const xy = this.corners;
    return xy[at + 1] === xy[at + 3] && xy[at + 2] === xy[at + 4] && xy[at + 5] === xy[at + 7];
  }

  private medianWidth(): number {
    const widths = [];
    for (let ring = 0; ring < this.ringEnds.length; ring += Math.ceil(this.ringEnds.length / 101)) {
      let [west, east] = [Infinity, -Infinity];
      for (let at = this.ringStart(ring); at < this.ringEnds[ring]!; at++) {
        [west, east] = [Math.min(west, this.corners[2 * at]!), Math.max(east, this.corners[2 * at]!)];
      }
      widths.push(east - west);
    }
    return widths.sort((a, b) => a - b)[widths.length >> 1] ?? 0;
  }
}
