"""The shapes of table 6.1 of Becker's thesis, through `tw.compare` on one machine.

python benchmarks/many_states.py [SEED] [SHAPE ...]

The inputs are generated, and without a seed each run draws new ones. The time runs from Parquet files to
the ranking, for ten kappas as in the thesis. Each shape has a process of its own, whose peak is the memory.
"""

import json
import secrets
import sys
import tempfile
import time
from typing import NamedTuple

import numpy as np
import polars as pl
from _processes import in_own_process

import trailwise as tw
from trailwise import beliefs as b
from trailwise.engines.peak import peak_bytes
from trailwise.engines.threads import thread_count

MOST_BYTES = 4e9
KAPPAS = [0, *(10.0**power for power in range(9))]
FILE_ROWS = 5_000_000


class Shape(NamedTuple):
    states: int
    cells: int
    belief: str
    size: str
    """How it compares with the thesis's."""
    links: int = 0


SHAPES = {
    "w_self": Shape(45_000_000, 25_000_000, "observed", "full"),
    "w_nw": Shape(
        45_000_000, 25_000_000, "links", "full states and cells; 50 million links", links=50_000_000
    ),
    "f": Shape(290**2, 500_000, "near", "full"),
    "s1": Shape(2_325, 2_325**2, "observed", "scaled down: 1/40 of the states, dense"),
    "s2": Shape(4_650, 4_650**2, "observed", "scaled down: 1/40 of the states, dense"),
    "r": Shape(260_000, 260_000**2 // 10_000, "observed", "scaled down: 1/100 of the states, 0.01% set"),
}
BELIEFS = {
    "observed": b.observed,
    "links": lambda: b.links("links-*.parquet"),
    "near": lambda: b.near(sigma="500m"),
}


def write_table(name, rows, columns):
    for start in range(0, rows, FILE_ROWS):
        frame = pl.DataFrame(columns(np.arange(start, min(start + FILE_ROWS, rows))))
        frame.write_parquet(f"{name}-{start // FILE_ROWS}.parquet", compression="lz4")


def write_inputs(seed, shape):
    rng, n, side = np.random.default_rng(seed), shape.states, round(shape.states**0.5)
    # As on Wikipedia, a tenth of many states is left at all, and a few of those very often.
    active = n // 10 if n > 10**6 else n
    stride, offsets = n // active, rng.integers(0, n, active)

    def ids(states):
        return pl.Series(states).cast(pl.String)

    def pairs(rows):
        """Distinct for distinct rows. The first of a source's links are those that were followed."""
        if shape.belief == "near":
            sources = rng.integers(0, n, len(rows))
            steps = rng.normal(0, 2.5, (2, len(rows))).round().astype(int)
            return {"source": ids(sources), "target": ids((sources + steps[0] * side + steps[1]) % n)}
        sources = rows % active
        if active < n:
            sources = np.where(rows % 10 == 0, rows % 1000, sources)
        nth = np.where((rows % 10 == 0) & (active < n), rows // 1000, rows // active)
        return {"source": ids(sources * stride), "target": ids((offsets[sources] + nth * 7919) % n)}

    def states(rows):
        cells = {"lat": 34 + rows // side * 0.0018, "lon": -118 + rows % side * 0.0022}
        return {"id": ids(rows), **(cells if shape.belief == "near" else {})}

    write_table("states", n, states)
    write_table("counts", shape.cells, lambda rows: {**pairs(rows), "count": rng.geometric(0.05, len(rows))})
    write_table("links", shape.links, pairs)


def run(shape):
    started, cpu = time.perf_counter(), time.process_time()
    trails = tw.Trails.from_transitions("counts-*.parquet", states="states-*.parquet")
    result = tw.compare(trails, {"belief": BELIEFS[shape.belief]()}, kappas=KAPPAS)
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    best = dict(result.curves.group_by("hypothesis").agg(pl.col("log_evidence").max()).iter_rows())
    assert best["belief"] > best["uniform"]
    assert result.summary.states == shape.states
    assert shape.belief == "near" or result.summary.cells == shape.cells
    print(json.dumps([seconds, cpu, peak_bytes(), result.summary.cells]))


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else secrets.randbelow(10**6)
    print(f"{thread_count()} threads, seed {seed}. Target: under {MOST_BYTES / 1e9:.0f} GB each\n")
    print("| Shape | Size | States | Observed cells | Belief | Time | CPU time | Peak memory |")
    print("|---|---|--:|--:|---|--:|--:|--:|")
    missed = False
    for name in sys.argv[2:] or SHAPES:
        shape = SHAPES[name]
        with tempfile.TemporaryDirectory() as folder:
            in_own_process(folder, "--write", seed, name)
            seconds, cpu, peak, cells = json.loads(in_own_process(folder, "--run", name))
        missed |= peak > MOST_BYTES
        figures = f"{seconds:.1f} s | {cpu:.1f} s | {peak / 1e9:.2f} GB"
        print(
            f"| {name} | {shape.size} | {shape.states:,} | {cells:,} | {shape.belief} | {figures} |",
            flush=True,
        )
    sys.exit("A target was missed." if missed else 0)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--write", seed, name]:
            write_inputs(int(seed), SHAPES[name])
        case ["--run", name]:
            run(SHAPES[name])
        case _:
            main()
