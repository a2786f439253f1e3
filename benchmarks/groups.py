"""Uncertain groups: the exact curve against the thesis's estimate, and two large inputs.

python benchmarks/groups.py [SEED] [SHARE]

Without a seed, each run draws new inputs. SHARE shrinks the large inputs, and 0 leaves them out. Each of
them runs in a process of its own, from the files to the ranking, with the default kappas. The memory is that
process's peak resident size, imports and all.
"""

import json
import secrets
import sys
import tempfile
import time
from functools import partial

import numpy as np
import polars as pl
from _processes import in_own_process
from _timing import timed
from pytrails.hyptrails.markovchain import MarkovChain
from scipy import sparse
from scipy.special import logsumexp

import trailwise as tw
from trailwise import beliefs as b
from trailwise.engines.peak import peak_bytes
from trailwise.engines.threads import thread_count

KAPPAS, DRAWS = [0, 10, 100, 1_000, 10_000, 100_000, 1_000_000], 50
LEAST_RATIO, AIMED_RATIO = 10, 25
MOST_SECONDS, MOST_BYTES, MOST_ERROR = 60, 4e9, 1
# Transitions, states and groups.
LARGE = [(10_000_000, 16, 2), (1_000_000, 100_000, 4)]
LINKS = 16  # per state


def plain_counts(sources, targets, n):
    """Both groups' count matrices for a draw, built as anyone would with SciPy."""

    def counted(chosen):
        return sparse.csr_matrix((np.ones(chosen.sum()), (sources[chosen], targets[chosen])), shape=(n, n))

    return lambda is_red: (counted(is_red), counted(~is_red))


def tuned_counts(sources, targets, n):
    """The same, with each transition's cell looked up once for all draws."""
    cells, cell = np.unique(sources * n + targets, return_inverse=True)
    totals, ends = np.bincount(cell), np.searchsorted(cells, n * np.arange(n + 1))

    def counted(is_red):
        reds = np.bincount(cell, is_red)
        return [
            sparse.csr_matrix((part, cells % n, ends), (n, n), copy=True) for part in (reds, totals - reds)
        ]

    return counted


def thesis_estimate(counter, rng, sources, targets, shade, red, blue):
    """Equation 4.6: the mean evidence over assignments drawn from the prior. All kappas share the draws."""
    counted = counter(sources, targets, red.shape[0])
    priors = [[belief * kappa for kappa in KAPPAS] for belief in (red, blue)]
    values = np.zeros((DRAWS, len(KAPPAS)))
    for draw in range(DRAWS):
        for counts, pseudo_counts in zip(counted(rng.random(len(shade)) < shade), priors, strict=True):
            values[draw] += [MarkovChain.marginal_likelihood(counts, each) for each in pseudo_counts]
    return logsumexp(values, axis=0) - np.log(DRAWS)


def violet(seed):
    """Whether a target was missed. pytrails is handed coded states and normalised rows for free."""
    walk = tw.datasets.random_walkers("violet", seed=seed)
    table = walk.trails.transitions.select(pl.col("source", "target").cast(pl.Int64), "shade")
    weights = [walk.beliefs[name].to_dense(walk.trails) for name in ("red", "blue")]
    beliefs = [sparse.csr_matrix(each / each.sum(axis=1, keepdims=True)) for each in weights]
    columns, rng = [column.to_numpy() for column in table], np.random.default_rng(seed)
    hypothesis = tw.mixed(tw.group(b.matrix(beliefs[0]), probability="shade"), tw.group(b.matrix(beliefs[1])))

    def read():
        return tw.Trails.from_transitions(table, states=walk.trails.states)

    def exact(trails):
        curves = tw.compare(trails, {"violet": hypothesis}, kappas=KAPPAS).curves
        return curves.filter(hypothesis="violet")

    print(f"Violet walkers: {len(table):,} transitions, {len(KAPPAS)} kappas")
    print(f"Target: {LEAST_RATIO}x the plain estimate, aiming for {AIMED_RATIO}x\n")
    print("| Method | Time | CPU time | Against plain | Against tuned | Log evidence at kappa 1e5 |")
    print("|---|--:|--:|--:|--:|--:|")
    theirs = []
    for name, counter in (("plain", plain_counts), ("tuned", tuned_counts)):
        call = partial(thesis_estimate, counter, rng, *columns, *beliefs)
        call()
        seconds, cpu, estimate = timed(call, 5)
        theirs.append(seconds)
        times = f"{seconds * 1e3:.1f} ms | {cpu * 1e3:.1f} ms"
        print(f"| {DRAWS} draws on pytrails, {name} | {times} | | | {estimate[5]:,.0f} |")
    missed, trails = False, read()
    for start, call in (("Trails", lambda: exact(trails)), ("a data frame", lambda: exact(read()))):
        call()
        ours, cpu, curve = timed(call, 15)
        assert curve["error"].max() == 0
        missed |= theirs[0] < LEAST_RATIO * ours
        print(
            f"| Exact, from {start} | {ours * 1e3:.1f} ms | {cpu * 1e3:.1f} ms | {theirs[0] / ours:.1f}x "
            f"| {theirs[1] / ours:.1f}x | {curve['log_evidence'][5]:,.0f} |",
            flush=True,
        )
    return missed


def write_inputs(seed, size, n, groups):
    """Moves from unevenly busy states. Each has its own probabilities, and each group its link weights."""
    rng = np.random.default_rng(seed)
    linked = np.tile(np.arange(n), (n, 1)) if n <= LINKS else rng.integers(n, size=(n, LINKS))
    weights = rng.dirichlet(np.ones(linked.shape[1]), (groups, n))
    ends = {"source": np.repeat(np.arange(n), linked.shape[1]), "target": linked.ravel()}
    pl.DataFrame(ends | {f"w{g}": weights[g].ravel() for g in range(groups)}).write_parquet("links.parquet")
    pl.DataFrame({"id": np.arange(n)}).write_parquet("states.parquet")
    traffic, gamma = rng.lognormal(0, 0.8, n), rng.dirichlet(np.ones(groups), size)
    sources = rng.choice(n, size, p=traffic / traffic.sum())
    group = (rng.random((size, 1)) > gamma[:, :-1].cumsum(axis=1)).sum(axis=1)
    # Each row of the weights adds up to one, so row r covers r to r + 1 of their running sum.
    link = np.searchsorted(weights.cumsum(), group * n + sources + rng.random(size)) % linked.shape[1]
    moves = {"source": sources, "target": linked[sources, link]}
    pl.DataFrame(moves | {f"p{g}": gamma[:, g] for g in range(groups - 1)}).write_parquet("moves.parquet")


def run(groups):
    started, cpu = time.perf_counter(), time.process_time()
    trails = tw.Trails.from_transitions("moves.parquet", states="states.parquet")
    parts = [
        tw.group(b.links("links.parquet", weight=f"w{g}"), probability=f"p{g}" if g < groups - 1 else None)
        for g in range(groups)
    ]
    result = tw.compare(trails, {"true": tw.mixed(*parts)})
    assert result.winner == "true"
    peak = peak_bytes()
    seconds = time.perf_counter() - started
    print(json.dumps([seconds, time.process_time() - cpu, peak, result.curves["error"].max()]))


def large(seed, share):
    """Whether a target was missed."""
    print(f"\nTargets: {MOST_SECONDS} s, {MOST_BYTES / 1e9:.0f} GB and errors under {MOST_ERROR}\n")
    print("| Transitions | States | Groups | Time | CPU time | Peak memory | Largest error |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    missed = False
    for size, n, groups in LARGE:
        size, n = round(size * share), max(round(n * share), LINKS)
        with tempfile.TemporaryDirectory() as folder:
            # The first, small run leaves the kernels compiled.
            for shape in ((5_000, min(n, 500)), (size, n)):
                in_own_process(folder, "--write", seed, *shape, groups)
                seconds, cpu, peak, error = json.loads(in_own_process(folder, "--run", groups))
        missed |= seconds > MOST_SECONDS or peak > MOST_BYTES or error >= MOST_ERROR
        print(
            f"| {size:,} | {n:,} | {groups} | {seconds:.1f} s | {cpu:.1f} s | {peak / 1e9:.2f} GB "
            f"| {error:.2f} |",
            flush=True,
        )
    return missed


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else secrets.randbelow(10**6)
    share = float(sys.argv[2]) if len(sys.argv) > 2 else 1
    print(f"{thread_count()} threads, seed {seed}\n")
    missed = violet(seed) | (share > 0 and large(seed, share))
    sys.exit("A target was missed." if missed else 0)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--write", *numbers]:
            write_inputs(*map(int, numbers))
        case ["--run", groups]:
            run(int(groups))
        case _:
            main()
