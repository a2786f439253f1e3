"""The case studies of the thesis at their full sizes, on generated data.

python benchmarks/case_studies.py [SEED] [--alone]

Los Angeles runs from the files of photos and points of interest to the evidence. Its peer works out the same
belief in NumPy, a block of observed rows at a time, and hands each block to pytrails. The peer is given the
cells and the counts for free. It takes minutes, and --alone leaves it out. Each case has its own process.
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

LEAST_RATIO, MOST_BYTES = 20, 2e9
WEST, SOUTH, EAST, NORTH = BOUNDS = (-118.6682, 33.7037, -118.1552, 34.3368)
PHOTOS, USERS, POINTS, CAMPAIGNS, TASKS = 300_000, 15_000, 1_500, 81_544, 3_415_119
NEAR, PULL, CUTOFF, KAPPAS = 2500, 400, 0.01, [0, 1e4, 1e5, 1e6, 1e7]
ROWS = 64  # in one block of the peer

CITY = {
    "near * attraction": lambda: b.near(sigma=NEAR) * b.attraction("pois.csv", PULL, weight="views"),
    "centre": lambda: b.centre(sigma="10km"),
    "adjacent": b.adjacent,
    "decay (within 5 km)": lambda: b.decay(within="5km"),
    "radiation": lambda: b.radiation("1"),
}
CROWD = {
    "after": b.after,
    "overlap * same * classes": lambda: (
        b.overlap() * (b.same("employer") + 0.01 * b.uniform()) * b.classes("pay")
    ),
    "overlap * shared": lambda: b.overlap() * b.shared("words"),
    "kinds": lambda: b.kinds("category", {k: dict.fromkeys(range(k + 1), 1) for k in range(20)}),
}


def write_city(rng):
    """Sights crowd into districts. A photo is near a sight, near the one before, or anywhere."""

    def anywhere(size):
        return rng.uniform([SOUTH, WEST], [NORTH, EAST], (size, 2))

    sights = anywhere(12)[rng.integers(0, 12, POINTS)] + rng.normal(0, 0.03, (POINTS, 2))
    views = rng.lognormal(7, 1.5, POINTS).round()
    pl.DataFrame({"lat": sights[:, 0], "lon": sights[:, 1], "views": views}).write_csv("pois.csv")
    places = sights[rng.choice(POINTS, PHOTOS, p=views / views.sum())] + rng.normal(0, 0.004, (PHOTOS, 2))
    astray, follows = rng.random(PHOTOS) < 0.05, np.flatnonzero(rng.random(PHOTOS) < 0.5)
    places[astray] = anywhere(astray.sum())
    places[follows] = places[follows - 1] + rng.normal(0, 0.005, (len(follows), 2))
    lat, lon = places.clip([SOUTH, WEST], [NORTH, EAST]).T
    users, times = np.sort(rng.integers(0, USERS, PHOTOS)), 1_300_000_000 + 60 * np.arange(PHOTOS)
    pl.DataFrame({"user_id": users, "timestamp": times, "lat": lat, "lon": lon}).write_csv("photos.csv")


def write_crowd(rng):
    n, start = CAMPAIGNS, np.sort(rng.uniform(0, 2000, CAMPAIGNS))
    columns = {"employer": rng.zipf(1.3, n) % 5000, "category": rng.integers(0, 20, n), "pay": rng.random(n)}
    times = {"start": start, "end": start + rng.exponential(7, n)}
    words = (rng.zipf(1.2, (n, 40)) % 50_000).tolist()
    pl.DataFrame({"id": np.arange(n), **times, **columns, "words": words}).write_parquet("campaigns.parquet")
    sources = rng.integers(0, n, TASKS)
    targets = (sources + rng.normal(0, 20, TASKS).astype(int)).clip(0, n - 1)
    pl.DataFrame({"source": sources, "target": targets}).write_parquet("tasks.parquet")


def city():
    return tw.Trails.from_points("photos.csv", space=tw.geo.Grid("200m", bounds=BOUNDS))


def ours(case):
    crowd = {"states": "campaigns.parquet", "self_transitions": False}
    trails = city() if case in CITY else tw.Trails.from_transitions("tasks.parquet", **crowd)
    curves = tw.compare(trails, {case: (CITY | CROWD)[case]()}, kappas=KAPPAS).curves
    return curves.filter(hypothesis=case)["log_evidence"].to_list()


def gaussians(sources, targets, sigma):
    (lat1, lon1), (lat2, lon2) = sources.T[:, :, None], targets.T
    h = np.sin((lat2 - lat1) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    weights = np.exp(-0.5 * (2 * 6_371_008.8 / sigma * np.arcsin(np.sqrt(h))) ** 2)
    weights[weights < CUTOFF] = 0
    return weights


def peer(states, counts):
    from pytrails.hyptrails.markovchain import MarkovChain
    from scipy.sparse import csr_matrix

    pois, cells = pl.read_csv("pois.csv"), np.radians(states["lat", "lon"].to_numpy())
    pull = sum(
        part["views"].to_numpy() @ gaussians(np.radians(part["lat", "lon"].to_numpy()), cells, PULL)
        for part in pois.iter_slices(ROWS)
    )
    observed, evidence = np.flatnonzero(np.diff(counts.indptr)), np.zeros(len(KAPPAS))
    for rows in np.array_split(observed, math.ceil(len(observed) / ROWS)):
        weights = gaussians(cells[rows], cells, NEAR) * pull
        weights[np.arange(len(rows)), rows] = 0
        sums = weights.sum(axis=1, keepdims=True)
        phi, seen = csr_matrix(weights / np.where(sums > 0, sums, 1)), csr_matrix(counts[rows])
        evidence += [MarkovChain.marginal_likelihood(seen, phi * kappa) for kappa in KAPPAS]
    return evidence.tolist()


def run(case):
    given = [(trails := city()).states, trails.counts()] if case == "peer" else None
    started, cpu = time.perf_counter(), time.process_time()
    evidence = peer(*given) if given else ours(case)
    peak = peak_bytes()
    print(json.dumps([time.perf_counter() - started, time.process_time() - cpu, peak, evidence]))


def write(seed):
    write_city(rng := np.random.default_rng(seed))
    write_crowd(rng)
    counts = city().counts()
    print(f"Los Angeles: {counts.shape[0]:,} cells, {np.count_nonzero(np.diff(counts.indptr)):,} sources")
    print(f"Crowdsourcing: {CAMPAIGNS:,} campaigns, {TASKS:,} tasks")


def main(arguments):
    seed = next((int(each) for each in arguments if each.isdecimal()), secrets.randbelow(10**6))
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        print(f"{thread_count()} threads, seed {seed}\n{in_own_process(folder, '--write', seed)}")
        print("| Belief | Time | CPU time | Peak memory |\n|---|--:|--:|--:|")
        for case in [*CITY, *CROWD, *([] if "--alone" in arguments else ["peer"])]:
            seconds, cpu, peak, _ = results[case] = json.loads(in_own_process(folder, "--run", case))
            print(f"| {case} | {seconds:.1f} s | {cpu:.1f} s | {peak / 1e9:.2f} GB |", flush=True)
    if "peer" in results:
        (seconds, cpu, peak, evidence), theirs = results["near * attraction"], results["peer"]
        np.testing.assert_allclose(evidence, theirs[3], rtol=1e-8)
        print(
            f"\nLos Angeles: the same evidence, {theirs[0] / seconds:.0f} times as fast "
            f"({theirs[1] / cpu:.0f} in CPU time). Targets: {LEAST_RATIO} times, {MOST_BYTES / 1e9:.0f} GB."
        )
        sys.exit("A target was missed." if theirs[0] < LEAST_RATIO * seconds or peak > MOST_BYTES else 0)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--write", seed]:
            write(int(seed))
        case ["--run", case]:
            run(case)
        case arguments:
            main(arguments)
