"""`tw.subgroups` at depth 2, confirmation included, against two NumPy programs that confirm nothing.

python benchmarks/subgroups.py [SEED [SIZE ...]]      sizes: small, medium, large

Both programs score each candidate by 1,000 stratified samples. The thesis's resamples the transitions, with
NumPy's partial shuffle in C. The smart one draws each row's counts from the multivariate hypergeometric, by
whichever of NumPy's methods is quicker for that row. They are timed on a sample of the candidates, with the
selectors' masks ready, on one thread. trailwise is timed from the Parquet file on. Without a seed, each run
draws new inputs.
"""

import multiprocessing
import secrets
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

import trailwise as tw
from trailwise.mining.selectors import SelectorOptions, make_selectors
from trailwise.mining.sorted_rows import SortedRows

SAMPLES, SECONDS_PER_BASELINE = 1000, 8


def log(rng, transitions, states, users, countries):
    """Users with habits of their own, so that every attribute of a user scores high and needs confirming."""
    activity, pull = rng.lognormal(0, 1, users), rng.lognormal(0, 1, states)
    user = np.repeat(
        np.arange(users, dtype=np.int32), rng.multinomial(transitions, activity / activity.sum())
    )
    source, target = (rng.choice(states, transitions, p=pull / pull.sum()).astype(np.int16) for _ in range(2))
    target = np.where(
        rng.random(transitions) < 0.5, (source + rng.geometric(0.3, transitions)) % states, target
    )
    target = np.where(rng.random(transitions) < 0.1, rng.integers(states, size=users)[user], target)
    shares = 1 / np.arange(3, countries + 3)
    people = pl.DataFrame(
        {
            "country": [f"country {at}" for at in rng.choice(countries, users, p=shares / shares.sum())],
            "gender": rng.choice(["f", "m", "x"], users, p=[0.45, 0.45, 0.1]),
            "age": rng.integers(16, 80, users),
            "visits": rng.lognormal(4, 1, users),
        }
    )
    seconds = 1_704_067_200 + rng.integers(366 * 86_400, size=transitions)
    is_planted = (people["gender"] == "f").to_numpy()[user] & (seconds // 3600 % 24 == 22)
    target = np.where(is_planted & (rng.random(transitions) < 0.5), source, target)
    moves = {"user": user, "source": source, "target": target, "time": pl.from_epoch(pl.Series(seconds))}
    return pl.DataFrame(moves).hstack(people[user])


SIZES = {
    "small": lambda rng: tw.datasets.two_chains(seed=rng.integers(2**32)).transitions.drop("count"),
    "medium": lambda rng: log(rng, 400_000, 288, 10_000, 99).with_columns(lens=rng.lognormal(3, 1, 400_000)),
    "large": lambda rng: log(rng, 9_000_000, 16, 1000, 30),
}


def write(size, seed, path):
    SIZES[size](np.random.default_rng(seed)).write_parquet(path)


def roles(path):
    return {name: name for name in ("user", "time") if name in pl.read_parquet_schema(path)}


def search(path):
    """Seconds, processor seconds, peak gigabytes and the best description."""
    tw.subgroups(tw.datasets.homophile_walkers(30, 300, 1))
    started, processor = time.perf_counter(), time.process_time()
    found = tw.subgroups(tw.Trails.from_transitions(path, **roles(path)))
    seconds = time.perf_counter() - started, time.process_time() - processor
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    return *seconds, int(peak.split()[1]) / 2**20, found.table["description"][0]


def sampled_score(rng, counts, inside, is_smart):
    distance, distances = 0.0, np.zeros(SAMPLES)
    for row, own in zip(counts, inside, strict=True):
        if size := own.sum():
            own, row = own[row > 0], row[row > 0]
            expected = size * row / row.sum()
            method = "marginals" if is_smart and size > 10 * len(row) else "count"
            drawn = rng.multivariate_hypergeometric(row, size, SAMPLES, method)
            distance += np.abs(own - expected).sum()
            distances += np.abs(drawn - expected).sum(axis=1)
    return (distance - distances.mean()) / (distances.std(ddof=1) + 1e-12)


def baselines(path, seed):
    """The numbers of selectors and candidates, and the seconds that each program needs for them all."""
    trails, rng = tw.Trails.from_transitions(path, **roles(path)), np.random.default_rng(seed)
    data, counts = SortedRows.of(trails), trails.counts().toarray()
    made = make_selectors(data, SelectorOptions.of(trails, None, None, None), 30)
    cells = (data.by_cell(data.sources) * len(counts) + data.targets)[data.rows.cells]
    masks = np.unpackbits(made.covers.view(np.uint8), axis=1, count=data.size, bitorder="little").view(bool)
    pairs = [(a, b) for a, b in combinations(range(len(masks)), 2) if made.families[a] != made.families[b]]
    candidates = [(a, a) for a in range(len(masks))] + pairs
    sizes = np.array([np.bitwise_count(made.covers[a] & made.covers[b]).sum() for a, b in candidates])
    # Sizes are skewed, so one candidate stands for each of several equal parts of the list, sorted by size.
    ranked = [candidates[at] for at in sizes.argsort() if sizes[at] >= 30]

    def seconds_for(parts, is_smart):
        started = time.process_time()
        for part in range(parts):
            a, b = ranked[(2 * part + 1) * len(ranked) // (2 * parts)]
            inside = np.bincount(cells[masks[a] & masks[b]], minlength=counts.size).reshape(counts.shape)
            sampled_score(rng, counts, inside, is_smart)
        return (time.process_time() - started) / parts

    totals = []
    for is_smart in (False, True):
        parts = int(np.clip(SECONDS_PER_BASELINE / seconds_for(3, is_smart), 10, len(ranked)))
        totals.append(seconds_for(parts, is_smart) * len(ranked))
    return len(masks), len(ranked), *totals


def command_line(path):
    flags = [f"--{name}={name}" for name in ("source", "target", *roles(path))]
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "trailwise", "subgroups", path, *flags], check=True, capture_output=True
    )
    return time.perf_counter() - started


def apart(task, *arguments):
    """In a process of its own, so that the peak of memory is the task's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(task, *arguments).result()


def main(seed=None, *sizes):
    seed = secrets.randbelow(10**6) if seed is None else int(seed)
    print(f"seed {seed}")
    for size in sizes or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder) / "log.parquet")
            apart(write, size, seed, path)
            seconds, processor, peak, best = apart(search, path)
            selectors, candidates, thesis, smart = apart(baselines, path, seed)
            print(f"{size}: {selectors} selectors, {candidates:,} candidates; best: {best}")
            print(f"  trailwise     {seconds:9.2f} s  ({processor:.2f} s of processor, {peak:.2f} GB)")
            print(f"  command line  {command_line(path):9.2f} s")
            for name, other in (("thesis", thesis), ("smart", smart)):
                print(f"  {name:14}{other:9.1f} s  {other / seconds:.0f}x (CPU: {other / processor:.0f}x)")


if __name__ == "__main__":
    main(*sys.argv[1:])
