"""Beliefs over a million states, each through `tw.compare` in a process of its own.

python benchmarks/million_states.py [SEED] [STATES]

Without a seed, each run draws new inputs. The time runs from the files to the ranking. The memory is the
process's peak resident size, imports and all.
"""

import json
import math
import secrets
import sys
import tempfile
import time

import numpy as np
import polars as pl
from _processes import in_own_process

import trailwise as tw
from trailwise import beliefs as b
from trailwise.engines.peak import peak_bytes
from trailwise.engines.threads import thread_count

MOST_SECONDS, MOST_BYTES = 20, 2e9
NEIGHBOURS, LINKS, MOVES, WORDS, TOPICS = 100, 10, 3, 12, 16  # per state
SIGMA = 500
LEAVES = {
    "target": lambda: b.target("views"),
    "same": lambda: b.same("category"),
    "similar (text)": lambda: b.similar("text"),
    "similar (vectors)": lambda: b.similar("topics"),
    "near": lambda: b.near(sigma=SIGMA),
    "links": lambda: b.links("links.parquet"),
}
CASES = [
    *LEAVES,
    *(f"links * {name}" for name in LEAVES if name != "links"),
    "near * target",
    "near * same",
    "near * similar (vectors)",
    "same * similar (vectors) * target",
    "links * target * same * similar (vectors) * near",
]


def write_inputs(seed, n):
    """States strewn over a square of the Earth, links with uneven degrees, and moves along those links."""
    rng = np.random.default_rng(seed)
    radius = SIGMA * math.sqrt(-2 * math.log(0.01))
    side = math.degrees(radius * math.sqrt(math.pi * n / NEIGHBOURS) / 6_371_008.8)
    ids = pl.Series(rng.permutation(n)).cast(pl.String)
    lat, lon = rng.uniform(0, side, n), rng.uniform(0, side, n)
    words = (pl.lit("w") + pl.Series(rng.zipf(1.2, n) % 100_000).cast(pl.String) for _ in range(WORDS))
    pl.select(
        id=ids,
        views=rng.zipf(1.7, n),
        category=pl.lit("c") + pl.Series(rng.zipf(1.5, n) % 1000).cast(pl.String),
        lat=lat,
        lon=lon,
        text=pl.concat_str(words, separator=" "),
        topics=rng.dirichlet(np.full(TOPICS, 0.3), n).astype(np.float32),
    ).write_parquet("states.parquet")
    degrees = rng.lognormal(0, 0.8, n)
    sources = rng.choice(n, LINKS * n, p=degrees / degrees.sum())
    # Half of the links go to a state close by, so that a product with near is not empty.
    strips = np.lexsort((lon, np.floor(lat / math.degrees(radius / 6_371_008.8))))
    close = strips[(np.argsort(strips)[sources] + rng.integers(-20, 21, len(sources))) % n]
    targets = np.where(rng.random(len(sources)) < 0.5, close, rng.integers(0, n, len(sources)))
    links = pl.DataFrame({"source": ids[sources], "target": ids[targets]})
    links.write_parquet("links.parquet")
    links.head(MOVES * n).write_parquet("moves.parquet")


def run(case):
    started, cpu = time.perf_counter(), time.process_time()
    trails = tw.Trails.from_transitions("moves.parquet", states="states.parquet", self_transitions=False)
    first, *others = (LEAVES[name]() for name in case.split(" * "))
    ranking = tw.compare(trails, {case: math.prod(others, start=first)}).ranking
    assert case in ranking["hypothesis"]
    assert ranking["log_evidence"].is_finite().all()
    peak = peak_bytes()
    print(json.dumps([time.perf_counter() - started, time.process_time() - cpu, peak]))


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else secrets.randbelow(10**6)
    n = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    print(f"{n:,} states, {LINKS * n:,} links, {MOVES * n:,} moves, {thread_count()} threads, seed {seed}")
    print(f"Targets: {MOST_SECONDS} s and {MOST_BYTES / 1e9:.0f} GB each\n")
    print("| Belief | Time | CPU time | Peak memory |\n|---|--:|--:|--:|")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        in_own_process(folder, "--write", seed, n)
        for case in CASES:
            seconds, cpu, peak = json.loads(in_own_process(folder, "--run", case))
            missed |= seconds > MOST_SECONDS or peak > MOST_BYTES
            print(f"| {case} | {seconds:.1f} s | {cpu:.1f} s | {peak / 1e9:.2f} GB |", flush=True)
    sys.exit("A target was missed." if missed else 0)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--write", seed, n]:
            write_inputs(int(seed), int(n))
        case ["--run", case]:
            run(case)
        case _:
            main()
