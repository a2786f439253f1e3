// Cuts values into the classes of a coloured map.

export const METHODS = {
  quantile: "Quantiles",
  equal: "Equal steps",
  log: "Logarithmic steps",
  natural: "Natural breaks",
} as const;
export type Method = keyof typeof METHODS;

export interface Classes {
  /** Rising. A value's class is the number of breaks at or below it. */
  breaks: number[];
  min: number;
  max: number;
}

// Natural breaks take time with the square of the values, so they are found among this many quantiles.
const SAMPLE = 600;

/** At most `count` classes: fewer where the values do not differ enough. Missing values are left out. */
export function classify(values: ArrayLike<number | null | undefined>, method: Method, count = 7): Classes {
  const sorted = Float64Array.from(values, (value) => value ?? Number.NaN)
    .filter(Number.isFinite)
    .sort();
  const min = sorted[0] ?? 0;
  const max = sorted.at(-1) ?? 0;
  if (min === max) return { breaks: [], min, max };
  const cuts = { quantile, equal, log, natural }[method](sorted, count);
  const tidy = sorted.every(Number.isInteger) ? cuts.map((cut) => Math.ceil(cut - 1e-9)) : cuts;
  return { breaks: [...new Set(tidy)].filter((cut) => cut > min && cut <= max), min, max };
}

/** An odd number of classes that mirror each other around zero, for differences. */
export function aroundZero(values: ArrayLike<number | null | undefined>, method: Method, count = 7): Classes {
  const sizes = Array.from(values, (value) => Math.abs(value ?? 0)).filter((size) => size > 0);
  const { breaks, min, max } = classify(sizes, method, Math.ceil(count / 2));
  const above = breaks.length || !max ? breaks : [min / 2];
  return { breaks: [...above.map((cut) => -cut).reverse(), ...above], min: -max, max };
}

export function classOf(value: number, { breaks }: Classes): number {
  let found = 0;
  while (found < breaks.length && value >= breaks[found]!) found++;
  return found;
}

const steps = (count: number) => Array.from({ length: count - 1 }, (_, index) => (index + 1) / count);

/** Each class takes its share of the values that are left, so that a common value does not swallow classes. */
function quantile(sorted: Float64Array, count: number): number[] {
  const cuts = [];
  for (let start = 0, left = count; left > 1; left--) {
    let end = start + Math.max(1, Math.round((sorted.length - start) / left));
    while (end < sorted.length && sorted[end] === sorted[end - 1]) end++;
    if (end >= sorted.length) {
      if (sorted[start] !== sorted.at(-1)) cuts.push(sorted.at(-1)!);
      break;
    }
    cuts.push(sorted[end]!);
    start = end;
  }
  return cuts;
}

function equal(sorted: Float64Array, count: number): number[] {
  return steps(count).map((share) => sorted[0]! + share * (sorted.at(-1)! - sorted[0]!));
}

/** Equal ratios from the least positive value. Zero and less fall into the first class. */
function log(sorted: Float64Array, count: number): number[] {
  const least = sorted.find((value) => value > 0);
  if (least === undefined) return equal(sorted, count);
  return steps(count).map((share) => least * (sorted.at(-1)! / least) ** share);
}

/** Fisher's exact method: the classes with the least sum of squares about their means. */
function natural(sorted: Float64Array, count: number): number[] {
  const size = Math.min(sorted.length, SAMPLE);
  const values = Array.from(
    { length: size },
    (_, i) => sorted[Math.round((i * (sorted.length - 1)) / (size - 1))]!,
  );
  const [sums, squares] = [[0], [0]];
  for (const value of values) {
    sums.push(sums.at(-1)! + (value - values[0]!));
    squares.push(squares.at(-1)! + (value - values[0]!) ** 2);
  }
  const spread = (from: number, to: number) =>
    squares[to]! - squares[from]! - (sums[to]! - sums[from]!) ** 2 / (to - from);

  // best[n] is the best way to cut the first n values with the classes allowed so far.
  let best = sums.map((_, to) => ({ cost: to ? spread(0, to) : 0, cuts: [] as number[] }));
  for (let allowed = 2; allowed <= count; allowed++) {
    const fewer = best;
    best = fewer.map((choice, to) => {
      for (let from = 1; from < to; from++) {
        const cost = fewer[from]!.cost + spread(from, to);
        if (cost < choice.cost && values[from]! > values[from - 1]!) {
          choice = { cost, cuts: [...fewer[from]!.cuts, values[from]!] };
        }
      }
      return choice;
    });
  }
  return best[size]!.cuts;
}
