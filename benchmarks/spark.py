"""`compare` on Spark: the shapes of the thesis's table 6.1, pytrails' Spark version, growth, and a hub.

python benchmarks/spark.py [SEED]

Two executors of one core each run on this machine. The thesis had up to 16, so every shape is scaled down.
As in the thesis, a time is that of ten kappas, and includes reading the files. trailwise also matches the
ids, and judges its baseline. Without a seed, each run draws new inputs.
"""

import os
import secrets
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import polars as pl
from _timing import timed
from pytrails.sparktrails import matrixutils
from pytrails.sparktrails.markovchain import MarkovChain

import trailwise as tw
from trailwise import beliefs as b
from trailwise.engines.spark import start_local
from trailwise.inference.distributed import dealing
from trailwise.inference.distributed.block import ExecutorBlock

KAPPAS = 10.0 ** np.arange(10)
FASTER, GROWTH, HUB = 10, 1.25, 1.25
FILES = 4


class Case(NamedTuple):
    states: pl.DataFrame
    counts: pl.DataFrame
    belief: object
    """A belief, or a table of links."""


def numbered(n):
    return pl.DataFrame({"id": np.arange(n)})


def cells(rng, sources, targets):
    pairs = pl.DataFrame({"source": sources, "target": targets}).unique(maintain_order=True)
    return pairs.with_columns(count=np.minimum(rng.zipf(2, len(pairs)), 10**6))


def wikipedia(rng, scale, with_links=True):
    """Of 45 million states, one in thirty is ever left, by 25 million cells: a third of their links."""
    n, links = 45_000_000 // scale, 75_000_000 // scale
    articles = rng.choice(n, n // 30, replace=False)
    degrees = rng.lognormal(0, 1, len(articles))
    linked = cells(rng, rng.choice(articles, links, p=degrees / degrees.sum()), rng.integers(n, size=links))
    return Case(numbered(n), linked[::3], linked.drop("count") if with_links else b.observed())


def flickr(rng, side):
    """A grid of 200 m cells, few of which are visited, and a belief in nearness that is nowhere zero."""
    row, column = np.divmod(np.arange(side * side), side)
    states = numbered(side * side).with_columns(lat=34 + row * 0.0018, lon=-118 + column * 0.0022)
    sources = rng.choice(rng.choice(len(states), len(states) // 10), len(states))
    targets = (
        sources + rng.integers(-9, 10, len(sources)) * side + rng.integers(-9, 10, len(sources))
    ) % len(states)
    return Case(states, cells(rng, sources, targets), b.near("2km", cutoff=0))


def dense(rng, n):
    return Case(numbered(n), cells(rng, *np.divmod(np.arange(n * n), n)), b.observed())


def scattered(rng, n):
    """0.01% of all cells."""
    return Case(numbered(n), cells(rng, *rng.integers(n, size=(2, n * n // 10_000))), b.observed())


def with_hub(rng, n, share):
    sources = np.where(rng.random(n) < share, 0, rng.integers(n // 20, size=n))
    states = numbered(n).with_columns(views=rng.pareto(2, n))
    return Case(states, cells(rng, sources, rng.permutation(n)), b.target("views"))


def curve(result):
    return result.curves.filter(hypothesis="it")["log_evidence"]


class Cluster:
    def __init__(self, folder):
        self.folder = Path(folder)
        # Java has the options of the session that trailwise starts. They do not slow pytrails.
        settings = {
            "spark.executor.memory": "1536m",
            "spark.default.parallelism": "2",
            "spark.locality.wait": "0",
        }
        self.spark = start_local("local-cluster[2,1,1536]", settings)

    def stored(self, table, write=pl.DataFrame.write_parquet, suffix="parquet"):
        files = Path(tempfile.mkdtemp(dir=self.folder))
        for number, part in enumerate(table.iter_slices(len(table) // FILES + 1)):
            write(part, files / f"{number}.{suffix}")
        return files

    def row_files(self, table, value):
        table = table.filter(pl.col("source") != pl.col("target")).sort("source", "target")
        lines = table.group_by("source").agg(pl.format("{};{}", "target", value).str.join(","))
        write = partial(pl.DataFrame.write_csv, include_header=False, separator="\t", quote_style="never")
        return str(self.stored(lines, write, "row") / "*.row")

    def measure(self, case):
        """Seconds on Spark's DataFrames and on one machine, which must agree, and Spark's result."""
        counts = self.stored(case.counts)
        links = self.stored(case.belief) if isinstance(case.belief, pl.DataFrame) else None

        def compared(read):
            trails = tw.Trails.from_transitions(read(counts), states=case.states, self_transitions=False)
            return tw.compare(trails, {"it": b.links(read(links)) if links else case.belief}, KAPPAS)

        there, _, found = timed(lambda: compared(lambda files: self.spark.read.parquet(str(files))))
        here, _, expected = timed(lambda: compared(lambda files: files / "*.parquet"))
        np.testing.assert_allclose(curve(found), curve(expected), rtol=1e-9)
        return there, here, found

    def race(self, case):
        """The seconds of pytrails and of trailwise, from the same row files to the same curve."""
        n = len(case.states)
        counts, links = self.row_files(case.counts, "count"), self.row_files(case.belief, 1 / pl.len())

        def pytrails():
            texts = map(self.spark.sparkContext.textFile, (counts, links))
            rows = (matrixutils.textfile_rdd_to_csr_matrix_rdd(text, n) for text in texts)
            return MarkovChain.marginal_likelihood(*rows, KAPPAS)

        def trailwise():
            trails = tw.datasets.sparktrails_counts(counts, n, self_transitions=False)
            belief = tw.datasets.sparktrails_belief(links)
            return curve(tw.compare(trails, {"it": belief}, KAPPAS, engine="spark"))

        (theirs, _, expected), (ours, _, found) = timed(pytrails), timed(trailwise)
        np.testing.assert_allclose(found, expected, rtol=1e-7)
        return theirs, ours


def shapes(cluster, rng):
    cases = {
        "w_self, 1/25 of the states": lambda: wikipedia(rng, 25, with_links=False),
        "w_nw, 1/25 of the states": lambda: wikipedia(rng, 25),
        "f, all 84 thousand states": lambda: flickr(rng, 290),
        "s1, 1/133 of the states": lambda: dense(rng, 700),
        "s2, 1/133 of the states": lambda: dense(rng, 1_400),
        "r, 1/260 of the states": lambda: scattered(rng, 100_000),
    }
    print("| Shape, scaled down | States | Observed cells | Spark | One machine |\n|---|--:|--:|--:|--:|")
    for name, make in cases.items():
        there, here, _ = cluster.measure(case := make())
        print(f"| {name} | {len(case.states):,} | {len(case.counts):,} | {there:.1f} s | {here:.1f} s |")
    return True


def against_pytrails(cluster, rng):
    """Spark's jobs cost seconds however small they are, so the target is for the largest size."""
    print("| w_nw, scaled down | Observed cells | pytrails on Spark | trailwise on Spark | Faster |")
    print("|---|--:|--:|--:|--:|")
    for scale in (240, 60, 15):
        theirs, ours = cluster.race(case := wikipedia(rng, scale))
        times = f"{theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f}x"
        print(f"| 1/{scale} of the states | {len(case.counts):,} | {times} |")
    print(f"Target: {FASTER}x in the last row")
    return theirs >= FASTER * ours


def growth(cluster, rng):
    print(f"| Cells of r | Spark | Per million (target: at most {GROWTH}x the row above) |\n|--:|--:|--:|")
    rates = []
    for n in (100_000, 173_000, 300_000):
        seconds, _, _ = cluster.measure(case := scattered(rng, n))
        rates.append(seconds / len(case.counts) * 1e6)
        print(f"| {len(case.counts):,} | {seconds:.1f} s | {rates[-1]:.2f} s |")
    return (np.diff(np.log(rates)) <= np.log(GROWTH)).all()


def hub(cluster, rng):
    def shares():
        remote = cluster.measure(case)[2]._details.backend.outcomes["it"].model.family.remote
        return np.array([each["cells"].sum() for each in remote.ask(ExecutorBlock.widths)]) / len(case.counts)

    case = with_hub(rng, 1_000_000, 0.9)
    split = shares()
    with patch.object(dealing, "SMALLEST_HUB", len(case.counts) - 100):
        whole = shares()
    target = HUB / max(len(split), 2)
    print(
        f"With 90% of {len(case.counts):,} cells in one state, the largest of {len(split)} tasks has "
        f"{split.max():.0%} of them (target: at most {target:.0%}), and {whole.max():.0%} if hubs stay whole"
    )
    return split.max() <= target


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else secrets.randbelow(10**6)
    rng, met = np.random.default_rng(seed), []
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        started, cluster = time.perf_counter(), Cluster(folder)
        cleanup.callback(cluster.spark.stop)
        cluster.measure(small := wikipedia(rng, 2000))
        print(f"Seed {seed}. Spark's start and first comparison: {time.perf_counter() - started:.0f} s")
        cluster.race(small)  # Both sides start their workers before they are timed.
        for part in (shapes, growth, hub, against_pytrails):
            print(flush=True)
            met.append(part(cluster, rng))
        print(f"\nAll took {time.perf_counter() - started:.0f} s, at a load of {os.getloadavg()[1]:.1f}")
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
