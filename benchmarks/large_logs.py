"""From Parquet files of events to a ranking, at sizes that do not fit in memory.

python benchmarks/large_logs.py [SEED] [MILLIONS OF EVENTS ...]

Without a seed, each run draws new inputs. Each user has about 20 events, strewn over all the files, and the
times are in no order. Each size runs in a process of its own, and the memory is that process's peak.
"""

import json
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

MOST_BYTES = 4e9
# Between the last two sizes, the CPU time of an event may grow by this factor.
MOST_SLOWING = 1.5
STATES, FILE_EVENTS, EVENTS_PER_USER, YEAR = 2_000, 5_000_000, 20, 365 * 86_400


def write_inputs(seed, events):
    rng = np.random.default_rng(seed)
    views = rng.pareto(1.5, STATES) + 1
    ids = "page " + pl.int_range(STATES, eager=True).cast(pl.String)
    pl.DataFrame({"id": ids, "views": views, "kind": rng.integers(0, 20, STATES)}).write_parquet(
        "states.parquet"
    )
    urn = rng.choice(STATES, 1 << 20, p=views / views.sum())
    for start in range(0, events, FILE_EVENTS):
        size = min(FILE_EVENTS, events - start)
        columns = {
            "user_id": rng.integers(0, events // EVENTS_PER_USER, size),
            "event": ids[urn[rng.integers(0, len(urn), size)]],
            "timestamp": pl.Series((1_700_000_000 + rng.integers(0, YEAR, size)) * 1000).cast(
                pl.Datetime("ms")
            ),
        }
        pl.DataFrame(columns).write_parquet(f"log-{start // FILE_EVENTS}.parquet", compression="lz4")


def run(events):
    started, cpu = time.perf_counter(), time.process_time()
    trails = tw.Trails.from_events("log-*.parquet", states="states.parquet")
    result = tw.compare(trails, {"popular": b.target("views"), "same kind": b.same("kind")})
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    summary = result.summary
    assert result.ranking["hypothesis"][0] == "popular"
    # Every event but a user's last starts a transition, and almost no user has just one.
    assert 0 <= events - summary.transitions - summary.users < 100
    print(json.dumps([seconds, cpu, peak_bytes(), summary.users, summary.cells]))


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else secrets.randbelow(10**6)
    sizes = [int(float(millions) * 10**6) for millions in sys.argv[2:] or (20, 60, 200)]
    print(f"{STATES:,} states, {thread_count()} threads, seed {seed}")
    print(f"Targets: under {MOST_BYTES / 1e9:.0f} GB, and time in line with the events\n")
    print("| Events | Users | Distinct pairs | Time | CPU time | CPU time per event | Peak memory |")
    print("|--:" * 7 + "|")
    paces, missed = [], False
    for events in sizes:
        with tempfile.TemporaryDirectory() as folder:
            in_own_process(folder, "--write", seed, events)
            seconds, cpu, peak, users, cells = json.loads(in_own_process(folder, "--run", events))
        paces.append(cpu / events)
        missed |= peak > MOST_BYTES
        times = f"{seconds:.1f} s | {cpu:.1f} s | {paces[-1] * 1e9:.0f} ns"
        print(f"| {events:,} | {users:,} | {cells:,} | {times} | {peak / 1e9:.2f} GB |", flush=True)
    missed |= len(paces) > 1 and paces[-1] > MOST_SLOWING * paces[-2]
    sys.exit("A target was missed." if missed else 0)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--write", seed, events]:
            write_inputs(int(seed), int(events))
        case ["--run", events]:
            run(int(events))
        case _:
            main()
