import csv
import gzip
import json
from collections import Counter

import naive_trails
import numpy as np
import polars as pl
import pytest

import trailwise as tw
from trailwise.errors import InputError
from trailwise.geo import Grid, Regions
from trailwise.geo.distances import haversine
from trailwise.tables import TableFile


def test_melbourne(shared):
    folder = shared / "data/flickr/melbourne"
    trails = tw.Trails.from_events(
        folder / "userVisits-Melb.csv.gz",
        *("userID", "poiID", "dateTaken", "seqID"),
        self_transitions=False,
        states=folder / "poi-Melb-all.csv",
    )
    reference = json.loads((shared / "reference/melbourne.json").read_text())
    assert (trails.summary.transitions, trails.summary.states) == (
        reference["transitions"],
        reference["states"],
    )
    with gzip.open(folder / "userVisits-Melb.csv.gz", "rt") as stream:
        rows = list(csv.DictReader(stream, delimiter=";"))
    events = [(row["userID"], row["seqID"], row["poiID"], int(row["dateTaken"])) for row in rows]
    expected = [each[:-1] for each in naive_trails.transitions(events, self_transitions=False)]
    found = trails.transitions.select("user", "step", "source", "target", "previous").rows()
    assert sorted(found, key=str) == sorted(expected, key=str)


def test_movielens_ties_all_run_to_a_higher_id(shared):
    def rising(**options):
        trails = tw.Trails.from_events(
            shared / "data/movielens/ratings.csv.gz", "userId", "movieId", **options
        )
        return (
            trails.filter("duration = 0")
            .collect({"up": "CAST(target AS int) > CAST(source AS int)"})["up"]
            .mean()
        )

    with pytest.raises(InputError, match="Pass ties="):
        rising()
    assert rising(ties="file") == 1
    assert rising(ties="shuffle") == pytest.approx(0.5, abs=0.02)


def test_mvad(shared):
    trails = tw.Trails.from_wide(shared / "data/mvad/mvad.csv.gz", "Jul.93:Jun.99", user="id")
    assert (trails.summary.transitions, trails.summary.states, trails.summary.users) == (712 * 71, 6, 712)
    assert trails.transitions["step"].max() == 71


def test_taxis_in_local_time(shared):
    path = shared / "data/new-york/taxis.csv.gz"
    trails = tw.Trails.from_transitions(
        path, "PULocationID", "DOLocationID", time="tpep_pickup_datetime", time_zone="America/New_York"
    )
    with gzip.open(path, "rt") as stream:
        late = sum(row["tpep_pickup_datetime"][11:13] == "23" for row in csv.DictReader(stream))
    assert (trails.summary.transitions, trails.filter("hour = 23").summary.transitions) == (6500, late)


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("wikispeedia/articles.tsv", {"columns": ["article"]}, (4604, 1)),
        ("wikispeedia/categories.tsv", {"columns": ["article", "category"]}, (5204, 2)),
        ("wikispeedia/links.tsv.gz", {"columns": ["source", "target"]}, (119_882, 2)),
        ("wikispeedia/paths_unfinished.tsv.gz", {"columns": list("abcdef")}, (24_875, 6)),
        ("lastfm/artists.dat.gz", {}, (17_632, 4)),
        ("lastfm/tags.dat", {"encoding": "latin-1"}, (11_946, 2)),
        ("movielens/movies.csv.gz", {}, (9742, 3)),
        ("flickr/cikm16/traj-Edin.csv.gz", {}, (7853, 8)),
    ],
)
def test_published_files_have_their_stated_size(shared, name, options, shape):
    assert tw.read(shared / "data" / name, **options).shape == shape


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("gpx/Mojstrovka.gpx", 184),
        ("gpx/cerknicko-jezero.gpx", 296),
        ("gpx/korita-zbevnica.gpx", 871),
        ("gpx/around-visnjan-with-car.gpx", 104),
        ("gpx/garmin-activity.gpx.gz", 988),
        ("gpx/garmin_with_extensions.gpx.gz", 3540),
        ("roads/tempe/tracks.gpx.gz", 5000),
    ],
)
def test_real_gpx_files_give_a_step_for_each_pair_of_points(name, points, shared):
    path = shared / "data" / name
    table = tw.read(path)
    assert len(table) == points
    trails = tw.Trails.from_points(path, Grid("20m"), self_transitions=True)
    assert trails.summary.transitions == points - table["segment"].n_unique()
    assert tw.Trails.from_points(path, Grid("20m"), max_speed="200km/h").summary.transitions > 20


def test_real_geojson_is_read(shared):
    for path, points, lost in (
        (shared / "data/noise/app-export.zip", 438, 6),
        (shared / "data/noise/lyon/*.geojson*", 48_467, 132),
    ):
        found = tw.campaign(path, time="leq_utc")
        assert (found.phases["points"].item(), found.left_out) == (points - lost, {"no coordinates": lost})


def test_real_projected_tracks_are_read(shared):
    path = shared / "data/roads/chicago/tracks_chicago.zip/*/trip_*.txt"
    table = TableFile(path, columns=["lon", "lat", "timestamp"], separator=" ")
    trails = tw.Trails.from_points(table, user="file", crs=32616, self_transitions=True)
    assert trails.summary.transitions == 118_360 - 889
    assert haversine(trails.states["lat"], trails.states["lon"], 41.87, -87.66).max() < 4000


def test_real_polygons_are_read(shared):
    folder = shared / "data/new-york"
    tracts = Regions(folder / "nyct2010/nyct2010.shp")
    assert (len(tracts.states), tracts.states.columns[0]) == (2166, "BoroCT2010")
    assert len(Regions(folder / "nyct2010/nyct2010.shp", where="BoroName = 'Manhattan'").states) == 288
    with pytest.raises(InputError, match="Name one with id="):
        Regions(folder / "taxi_zones/taxi_zones.shp")
    zones = Regions(folder / "taxi_zones/taxi_zones.shp", "LocationID")
    codes, states = zones.locate(np.array([40.7812, 40.6413]), np.array([-73.9665, -73.7781]))
    assert (len(states), states["zone"].gather(codes).to_list()) == (260, ["Central Park", "JFK Airport"])
    ends = ("PULocationID", "DOLocationID")
    rides = tw.Trails.from_transitions(folder / "taxis.csv.gz", *ends, space=zones, unknown_states="drop")
    pairs, known = (
        pl.read_csv(folder / "taxis.csv.gz", infer_schema=False)[ends].rows(),
        set(states["LocationID"]),
    )
    assert Counter(rides.transitions["source", "target"].rows()) == Counter(
        p for p in pairs if set(p) <= known
    )
