import { boundsOf, corners } from "../../shared/map/view";
import type { Cell } from "../readings";

/** Where a place is drawn, in pixels from the world's corner. */
function pixel({ lon, lat }: Cell, zoom: number): [number, number] {
  const perRadian = (512 * 2 ** zoom) / (2 * Math.PI);
  return [((lon * Math.PI) / 180) * perRadian, Math.asinh(Math.tan((lat * Math.PI) / 180)) * perRadian];
}

type Conversion = (value: number) => number;

/** Decibels are averaged by their energy, as the server does within a cell. */
export function averaging(unit: string | null): [toSum: Conversion, fromSum: Conversion] {
  return /^db(?!ar)/i.test(unit ?? "")
    ? [(level) => 10 ** (level / 10), (energy) => 10 * Math.log10(energy)]
    : [Number, Number];
}

function meanOf(cells: Cell[], count: number, unit: string | null): number {
  const [toSum, fromSum] = averaging(unit);
  return fromSum(cells.reduce((sum, cell) => sum + toSum(cell.mean!) * cell.count, 0) / count);
}

function merge(cells: Cell[], unit: string | null): Cell {
  if (cells.length === 1) return cells[0]!;
  const count = cells.reduce((sum, cell) => sum + cell.count, 0);
  const valued = cells.every(({ mean }) => mean !== null);
  return {
    ...cells[0]!,
    count,
    mean: valued ? meanOf(cells, count, unit) : null,
    min: valued ? Math.min(...cells.map(({ min }) => min!)) : null,
    max: valued ? Math.max(...cells.map(({ max }) => max!)) : null,
    bounds: boundsOf(cells.flatMap(({ bounds }) => corners(bounds)))!,
  };
}

/** The fullest cells stay where they are and take in their neighbours, so no two circles come within `gap` pixels. */
export function cluster(cells: Cell[], zoom: number, gap: number, unit: string | null = null): Cell[] {
  const groups: { x: number; y: number; cells: Cell[] }[] = [];
  for (const cell of [...cells].sort((a, b) => b.count - a.count)) {
    const [x, y] = pixel(cell, zoom);
    const near = groups.find((group) => (group.x - x) ** 2 + (group.y - y) ** 2 < gap ** 2);
    if (near) near.cells.push(cell);
    else groups.push({ x, y, cells: [cell] });
  }
  return groups.map((group) => merge(group.cells, unit));
}
