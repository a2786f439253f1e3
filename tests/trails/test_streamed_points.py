"""A log of points that is dealt into shares gives what it gives in memory."""

import numpy as np
import polars as pl
import pytest
from dealt_logs import assert_same, deal_small
from polars.testing import assert_frame_equal

import trailwise as tw
from trailwise import Trails, geo
from trailwise.errors import InputError, LimitError
from trailwise.trails import logs
from trailwise.trails.shares import points


def walks(seed, rows=500):
    """Users who dawdle, walk and leap, with wild fixes and empty cells. One has a third of the rows."""
    rng = np.random.default_rng(seed)

    def holed(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(rows) < 0.02), None)

    def way():
        steps = rng.normal(0, 1, rows) * rng.choice([1e-5, 2e-3], rows, p=[0.8, 0.2])
        return steps.cumsum() + 0.05 * (rng.random(rows) < 0.02)

    log = {
        "user_id": holed(np.sort(np.where(rng.random(rows) < 0.3, 4, rng.integers(0, 12, rows)))),
        "lat": holed(52.5 + way()),
        "lon": holed(13.4 + way()),
        "timestamp": holed(
            1_700_000_000 + rng.choice([0, 60, 90, 4000], rows, p=[0.05, 0.6, 0.3, 0.05]).cumsum()
        ),
        "accuracy": holed(rng.integers(-2, 60, rows)),
        "trip": rng.choice(["x", "y"], rows, p=[0.9, 0.1]),
    }
    return pl.DataFrame(log).sample(fraction=1, shuffle=True, seed=seed)


PLACES = {"id": ["a", "b", "c"], "lat": [52.5, 52.51, 52.49], "lon": [13.4, 13.41, 13.39]}
OPTIONS = [
    {},
    {"max_gap": "30min", "max_accuracy": 50, "self_transitions": True},
    {"max_gap": "30min", "max_speed": "20km/h", "trail": "trip"},
    {"min_stay": "3min", "max_gap": "1h", "max_jump": "2km"},
    {"min_stay": "3min", "user": None, "trail": "trip", "ties": "shuffle"},
    {"space": geo.Grid("300m", bounds=(13.39, 52.48, 13.42, 52.52)), "user": None, "time": None},
    {"space": geo.Places(PLACES, radius="1km"), "max_gap": "10min"},
    {"space": geo.Places(PLACES, radius="1km"), "states": ["a", "b"], "unknown_states": "drop"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options))
def test_points_give_the_same_trails(tmp_path, monkeypatch, options):
    seed = OPTIONS.index(options)
    walks(seed).write_csv(path := tmp_path / "walks.csv")
    held = Trails.from_points(path, **options)
    assert not held._plan.origin.dealt
    deal_small(monkeypatch)
    streamed = Trails.from_points(path, **options)
    assert streamed._plan.origin.dealt
    assert_same(streamed, held, {"accuracy": "accuracy", "lat": "source_lat"})
    assert_frame_equal(streamed.transitions, held.transitions)
    assert_same(streamed.with_ends(), held.with_ends(), {"step": "step"})
    assert_frame_equal(*(tw.compare(t, {"near": tw.beliefs.near("1km")}).ranking for t in (streamed, held)))


LATE = pl.int_range(pl.len()) >= 400
FAULTS = {
    "swapped": ({"lat": pl.when(LATE).then(144.9).otherwise("lat")}, {}),
    "no number": ({"lon": pl.when(LATE).then(pl.lit("east")).otherwise(pl.col("lon").cast(pl.String))}, {}),
    "no coordinates": ({"lat": None}, {}),
    "no user": ({"user_id": None}, {}),
    "all outside": ({}, {"space": geo.Grid("1km", bounds=(52.4, 13.3, 52.6, 13.5))}),
    "no stops": ({}, {"min_stay": "30d"}),
    "unknown state": ({}, {"space": geo.Places(PLACES, radius="5km"), "states": ["a"]}),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_has_the_same_message(tmp_path, monkeypatch, case):
    columns, options = FAULTS[case]
    walks(9).with_columns(**columns).write_csv(path := tmp_path / "walks.csv")
    with pytest.raises(InputError) as held:
        Trails.from_points(path, **options).counts()
    deal_small(monkeypatch)
    with pytest.raises(InputError) as streamed:
        Trails.from_points(path, **options).counts()
    assert str(streamed.value) == str(held.value)


def test_what_cannot_be_streamed_is_refused_before_memory_runs_out(tmp_path, monkeypatch):
    walks(0).write_parquet(path := tmp_path / "walks.parquet")
    deal_small(monkeypatch)
    for module in (logs, points):
        monkeypatch.setattr(module, "room", lambda are_points: 300)
    assert Trails.from_points(path).summary.users == 12
    with pytest.raises(LimitError, match="has room for 300 of each"):
        Trails.from_points(path, user=None).counts()
    ends = {"source": ("lat", "lon"), "target": ("accuracy", "timestamp")}
    with pytest.raises(LimitError, match="all of about 500 rows"):
        Trails.from_transitions(path, **ends, space=geo.Grid()).counts()
