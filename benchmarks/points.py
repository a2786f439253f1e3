"""Points onto a grid and onto polygons, against GeoPandas's spatial join. Then the other work on points.

python benchmarks/points.py [SEED] [POINTS]

Without a seed, each run draws new inputs. Each case has its own process, and starts from a frame in memory.
GeoPandas makes its points and joins them to polygons that it gets for free. trailwise goes on from the same
join to the counts of the transitions. The memory is the process's peak resident size, inputs included.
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
from trailwise.engines.peak import peak_bytes
from trailwise.engines.threads import thread_count

LEAST_RATIO = 2
WEST, SOUTH, EAST, NORTH = BOUNDS = (-118.67, 33.70, -118.15, 34.34)
POLYGONS, FIXES_PER_USER = 2000, 1000
SPACES = {
    "grid": lambda: tw.geo.Grid("200m", bounds=BOUNDS),
    "polygons": lambda: tw.geo.Regions(pl.read_parquet("regions.parquet")),
    "grid without bounds": lambda: tw.geo.Grid("200m"),
    "places": lambda: tw.geo.Places(pl.read_parquet("places.parquet"), "300m"),
    "hexagons": lambda: tw.geo.Hexagons(9),
}
OTHERS = {
    "cleaning": lambda points: tw.Trails.from_points(points, max_jump="300m", max_speed="50km/h").counts(),
    "stops": lambda points: tw.Trails.from_points(points, min_stay="3min").counts(),
    "campaign": lambda points: tw.campaign(points, tw.geo.Grid("50m")),
    "from CSV": lambda points: tw.Trails.from_points("points.csv").counts(),
}


def write_inputs(seed, n):
    """Walks around a city's hubs, in order of time, and districts with ragged borders that tile it."""
    import shapely

    rng, users = np.random.default_rng(seed), n // FIXES_PER_USER
    hubs = rng.normal([-118.4, 34.02], 0.11, (200, 2))
    starts = hubs[rng.integers(0, len(hubs), users)] + rng.normal(0, 0.02, (users, 2))
    lon, lat = (starts + rng.normal(0, 0.0004, (FIXES_PER_USER, users, 2)).cumsum(axis=0)).reshape(-1, 2).T
    seconds = 1_700_000_000 + 20 * (np.arange(len(lat)) // users)
    points = pl.DataFrame(
        {"user_id": np.arange(len(lat)) % users, "timestamp": seconds, "lat": lat, "lon": lon}
    )
    points.write_parquet("points.parquet")
    points.write_csv("points.csv", float_precision=6)
    seeds = rng.uniform([WEST, SOUTH], [EAST, NORTH], (POLYGONS, 2))
    pl.DataFrame({"id": range(POLYGONS), "lat": seeds[:, 1], "lon": seeds[:, 0]}).write_parquet(
        "places.parquet"
    )
    box = shapely.box(*BOUNDS)
    cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds))), box)
    ragged = shapely.transform(
        shapely.segmentize(cells, 0.0008), lambda xy: xy + 2e-4 * np.sin(3000 * xy[:, ::-1])
    )
    pl.DataFrame({"id": range(POLYGONS), "geometry": shapely.to_wkb(ragged).tolist()}).write_parquet(
        "regions.parquet"
    )


def run(case):
    points = pl.read_parquet("points.parquet")
    lat, lon = points["lat"].to_numpy(), points["lon"].to_numpy()
    side, _, name = case.partition(": ")
    if side == "GeoPandas":
        import geopandas

        polygons = geopandas.GeoDataFrame(geometry=tw.geo.geometries(SPACES[name]().states), crs=4326)
    started, cpu = time.perf_counter(), time.process_time()
    if side == "GeoPandas":
        frame = geopandas.GeoDataFrame(geometry=geopandas.points_from_xy(lon, lat), crs=4326)
        joined = frame.sjoin(polygons, predicate="intersects")
    elif name in SPACES:
        tw.Trails.from_points(points, SPACES[name]()).counts()
    else:
        OTHERS[name](points)
    times = time.perf_counter() - started, time.process_time() - cpu
    peak = peak_bytes()
    if side == "GeoPandas":
        theirs, ours = np.full(len(lat), 2**31 - 1), SPACES[name]().locate(lat, lon)[0]
        np.minimum.at(theirs, joined.index.to_numpy(), joined["index_right"].to_numpy())
        # The grid's outer cells reach past its bounds, and a point there is outside.
        within = (lon >= WEST) & (lon <= EAST) & (lat >= SOUTH) & (lat <= NORTH)
        assert (np.where(theirs == 2**31 - 1, -1, theirs) == ours)[within].all(), "The two joins differ."
    print(json.dumps([*times, peak]))


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else secrets.randbelow(10**6)
    n = int(sys.argv[2]) if len(sys.argv) > 2 else 10_000_000
    print(f"{n:,} points, {POLYGONS:,} polygons or places, {thread_count()} threads, seed {seed}\n")
    print("| Case | Time | CPU time | Peak memory |\n|---|--:|--:|--:|")
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        in_own_process(folder, "--write", seed, n)
        for case in (
            "GeoPandas: grid",
            "GeoPandas: polygons",
            *(f"trailwise: {name}" for name in SPACES | OTHERS),
        ):
            times[case], cpu, peak = json.loads(in_own_process(folder, "--run", case))
            print(f"| {case} | {times[case]:.1f} s | {cpu:.1f} s | {peak / 1e9:.2f} GB |", flush=True)
    ratios = {
        name: times[f"GeoPandas: {name}"] / times[f"trailwise: {name}"] for name in ("grid", "polygons")
    }
    for name, ratio in ratios.items():
        print(f"\n{name}: the same states, {ratio:.1f} times as fast (target: {LEAST_RATIO})", end="")
    print()
    sys.exit("A target was missed." if min(ratios.values()) < LEAST_RATIO else 0)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--write", seed, n]:
            write_inputs(int(seed), int(n))
        case ["--run", case]:
            run(case)
        case _:
            main()
