"""`compare` on Spark: the shapes of the thesis's table 6.1, pytrails' Spark version, growth, and a hub.

python benchmarks/spark.py [SEED]

Two executors of one core each run on this machine. The thesis had up to 16, so every shape is scaled down.
Times include reading Parquet files and matching ids. Without a seed, each run draws new inputs.
"""

import secrets
import sys
import tempfile
import time
from contextlib import ExitStack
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

KAPPAS = 10.0 ** np.arange(10)
FASTER, GROWTH, HUB = 10, 1.25, 1.5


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


class Cluster:
    def __init__(self, folder):
        self.folder = Path(folder)
        settings = {
            "spark.executor.memory": "1536m",
            "spark.default.parallelism": "2",
            "spark.locality.wait": "0",
        }
        self.spark = start_local("local-cluster[2,1,1536]", settings)

    def stored(self, table):
        files = Path(tempfile.mkdtemp(dir=self.folder))
        for number, part in enumerate(table.iter_slices(len(table) // 4 + 1)):
            part.write_parquet(files / f"{number}.parquet")
        return files

    def measure(self, case, kappas=KAPPAS):
        """Seconds on Spark and on one machine, and the curve, which must be the same."""
        counts = self.stored(case.counts)
        links = self.stored(case.belief) if isinstance(case.belief, pl.DataFrame) else None

        def curve(read):
            trails = tw.Trails.from_transitions(read(counts), states=case.states, self_transitions=False)
            belief = b.links(read(links)) if links else case.belief
            return tw.compare(trails, {"it": belief}, kappas).curves.filter(hypothesis="it")["log_evidence"]

        there, _, found = timed(lambda: curve(lambda files: self.spark.read.parquet(str(files))))
        here, _, expected = timed(lambda: curve(lambda files: files / "*.parquet"))
        np.testing.assert_allclose(found, expected, rtol=1e-9)
        return there, here, found

    def pytrails(self, case):
        """Its seconds and its curve. It reads its own row files, which are grouped and normalised for it."""

        def rows(table, value):
            table = table.filter(pl.col("source") != pl.col("target")).sort("source", "target")
            entries = pl.format("{};{}", "target", value).str.join(",")
            lines = (
                table.group_by("source").agg(entries=entries).select(pl.format("{}\t{}", "source", "entries"))
            )
            path = Path(tempfile.mkdtemp(dir=self.folder)) / "rows.txt"
            path.write_text("\n".join(lines.to_series()))
            text = self.spark.sparkContext.textFile(str(path), 2)
            return matrixutils.textfile_rdd_to_csr_matrix_rdd(text, len(case.states))

        counts, links = rows(case.counts, "count"), rows(case.belief, 1 / pl.len())
        seconds, _, curve = timed(lambda: MarkovChain.marginal_likelihood(counts, links, KAPPAS))
        return seconds, curve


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
    case = wikipedia(rng, 25)
    (ours, _, found), (theirs, expected) = cluster.measure(case), cluster.pytrails(case)
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    print(
        f"w_nw, 1/25 of the states: pytrails on Spark {theirs:.1f} s, trailwise on Spark {ours:.1f} s, "
        f"{theirs / ours:.1f}x (target: {FASTER}x)"
    )
    return theirs >= FASTER * ours


def growth(cluster, rng):
    print(f"| Cells of r | Spark | Per million (target: at most {GROWTH}x the row above) |\n|--:|--:|--:|")
    rates = []
    for n in (100_000, 158_000, 250_000):
        seconds, _, _ = cluster.measure(case := scattered(rng, n))
        rates.append(seconds / len(case.counts) * 1e6)
        print(f"| {len(case.counts):,} | {seconds:.1f} s | {rates[-1]:.2f} s |")
    return (np.diff(np.log(rates)) <= np.log(GROWTH)).all()


def hub(cluster, rng):
    """With so many kappas, the evidence is most of the work."""
    n, kappas = 1_000_000, np.geomspace(1, 1e9, 4000)
    even, skewed = with_hub(rng, n, 0), with_hub(rng, n, 0.9)
    seconds = [cluster.measure(case, kappas)[0] for case in (even, skewed)]
    with patch.object(dealing, "SMALLEST_HUB", n - 1):
        unsplit = cluster.measure(skewed, kappas)[0]
    print(
        f"{n:,} cells and {len(kappas):,} kappas: {seconds[0]:.1f} s without a hub, {seconds[1]:.1f} s with "
        f"90% in one state ({seconds[1] / seconds[0]:.2f}x; target: at most {HUB}x), {unsplit:.1f} s if that "
        "is not split"
    )
    return seconds[1] <= HUB * seconds[0]


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else secrets.randbelow(10**6)
    rng, met = np.random.default_rng(seed), []
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        started, cluster = time.perf_counter(), Cluster(folder)
        cleanup.callback(cluster.spark.stop)
        cluster.measure(wikipedia(rng, 500))
        seconds = time.perf_counter() - started
        print(f"Ten kappas, seed {seed}. Spark's start and first comparison: {seconds:.0f} s")
        for part in (shapes, against_pytrails, growth, hub):
            print(flush=True)
            met.append(part(cluster, rng))
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
