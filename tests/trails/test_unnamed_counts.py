"""A column that may hold counts is a question. One that plainly does not is none."""

import numpy as np
import polars as pl
import pytest
from dealt_logs import deal_small

import trailwise as tw
from trailwise.errors import InputError
from trailwise.trails.unnamed_counts import GLANCE

ROWS = 120
MOVES = {"source": list("aabc") * 30, "target": list("bbca") * 30}
COUNTS = np.random.default_rng(0).geometric(0.1, ROWS)
EVEN = np.random.default_rng(0).integers(1, 100, ROWS)
FEW = [1] * 100 + [2] * 15 + [3] * 5
MOMENTS = [f"2024-03-01 10:{at % 60:02}:07" for at in range(ROWS)]


def total(columns, **options):
    return tw.Trails.from_transitions(MOVES | columns, **options).summary.transitions


@pytest.mark.parametrize(
    "name",
    [
        "trips_total",
        "Anzahl",
        "n_clicks",
        "eventCount",
        "count(id)",
        "moves per year",
        "Menge",
        "x",
        "2019",
        "人数",
    ],
)
@pytest.mark.parametrize("counts", [COUNTS, FEW])
def test_counts_of_repeated_rows_are_asked_for(name, counts):
    for make, table in (
        (tw.Trails.from_transitions, MOVES | {name: counts}),
        (tw.Trails.from_paths, {"path": ["a > b", "b > c"] * 60, name: counts}),
    ):
        with pytest.raises(InputError, match="pass count='1'") as caught:
            make(table).counts()
        assert f"pass count={name!r}" in str(caught.value)
        assert [make(table, count=count).summary.transitions for count in (name, "1")] == [sum(counts), ROWS]


@pytest.mark.parametrize("cell", ["2,000", "2.000", "2 000", "1e+05", "3,00", "<5", "NA", None])
def test_one_odd_cell_does_not_hide_the_counts(cell):
    with pytest.raises(InputError, match="count='Menge'"):
        total({"Menge": [cell, *map(str, COUNTS[1:])]})


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"n": COUNTS, "who": list("uvw") * 40}, {"user": "who"}),
        ({"Menge": COUNTS, "who": range(ROWS)}, {"user": "who"}),
        ({"Menge": COUNTS, "day": ["2024-03-01 10:00"] * ROWS}, {"time": "day"}),
        ({"n": COUNTS, "last_seen": MOMENTS}, {"time": "last_seen"}),
        ({"n": [2, 3, 4] * 40}, {}),
        ({"Menge": EVEN, "shop": [f"s{(at + 1) // 2 % 60}" for at in range(ROWS)]}, {}),
    ],
)
def test_a_breakdown_by_user_or_time_has_counts_too(columns, options):
    with pytest.raises(InputError, match=f"count={next(iter(columns))!r}"):
        total(columns, **options)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (dict.fromkeys(("duration", "durationInSec", "Age", "bike_id", "user"), COUNTS), {}),
        ({"built": 1950 + COUNTS, "wave": [1, 2, 3] * 40, "flag": [0, 1] * 60, "row": range(ROWS)}, {}),
        ({"share": COUNTS / 7, "change": COUNTS - 5, "users": ["some"] * ROWS, "tags": [[3]] * ROWS}, {}),
        ({"passenger_count": FEW, "started": MOMENTS}, {}),
        ({"visits": [7, 90, 4] * 40, "x": COUNTS, "who": list("uvw") * 40}, {"user": "who"}),
        ({"temperature": EVEN, "country": ["DE", "FR"] * 60, "noise": np.linspace(0, 1, ROWS)}, {}),
        ({"children": np.array(FEW) - 1, "segment": FEW}, {}),
        ({"noise": EVEN, "who": [*range(ROWS - 1), 0]}, {"user": "who"}),
        ({"column_1": 3 * np.arange(ROWS)}, {}),
    ],
)
def test_numbers_that_are_no_counts_need_no_telling(columns, options):
    assert total(columns, **options) == ROWS


def test_a_table_that_has_each_pair_once_is_one_of_flows():
    flows = {"source": range(9), "target": range(1, 10), "z": [1, 2, 3] * 3, "updated": MOMENTS[1:10]}
    with pytest.raises(InputError, match="count='z'"):
        tw.Trails.from_transitions(flows).counts()


def test_small_numbers_from_zero_are_counts_only_where_every_pair_is_listed():
    some = {"source": list("abcd"), "target": list("bcda"), "x": [0, 2, 1, 3]}
    assert tw.Trails.from_transitions(some).summary.transitions == 4
    with pytest.raises(InputError, match="count='x'"):
        tw.Trails.from_transitions(some | {"source": list("aabb"), "target": list("abab")}).counts()


def test_a_large_table_that_starts_with_its_smallest_counts(tmp_path, monkeypatch):
    counts = [1] * GLANCE + [5]
    pl.DataFrame({"source": "a", "target": "b", "n": counts}).write_csv(tmp_path / "flows.csv")
    deal_small(monkeypatch)
    with pytest.raises(InputError, match="count='n'"):
        tw.Trails.from_transitions(tmp_path / "flows.csv").counts()
