import datetime as dt

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import InputError, LimitError
from trailwise.mining import selectors
from trailwise.mining.bits import unpacked
from trailwise.mining.selectors import SelectorOptions, make_selectors
from trailwise.mining.sorted_rows import SortedRows

SIZE = 24
NAMES = ["x", "my x", "it's", 'a"b', "select", "END", "null", "date", "größe", "1", "a.b", "--", "a = 1"]
TEXTS = ["it's", 'a"b', "", " ", "\\", "--", "=1+1", "<script>", "a\nb", "NULL", "x OR y", "007", "é"]
TIMES = st.datetimes(dt.datetime(1960, 1, 1), dt.datetime(2040, 1, 1))
KINDS = [
    (pl.String, st.sampled_from(TEXTS) | st.text(max_size=3)),
    (pl.Boolean, st.booleans()),
    (pl.Int64, st.integers(-(2**63), 2**63 - 1)),
    (pl.UInt8, st.integers(0, 255)),
    (pl.Float64, st.floats()),
    (pl.Float64, st.integers(-9, 9).map(lambda n: n * 0.1)),
    (pl.Float64, st.integers(0, 9).map(lambda n: 123456.789 + n * 2.0**-36)),
    (pl.Float32, st.floats(width=32)),
    (pl.Float32, st.integers(0, 9).map(lambda n: 0.3 + n * 2.0**-25)),
    (pl.Datetime("us", "Asia/Kolkata"), TIMES),
    (pl.Decimal(12, 3), st.decimals(-99, 99, places=3)),
    (pl.Time, st.times()),
    (pl.Date, TIMES.map(dt.datetime.date)),
]


@st.composite
def columns(draw):
    dtype, values = draw(st.sampled_from(KINDS))
    pool = draw(st.lists(values | st.none(), min_size=2, max_size=12))
    return pl.Series([pool[at % len(pool)] for at in range(SIZE)], dtype=dtype)


def with_moves(frame, **options):
    rng = np.random.default_rng(0)
    frame = frame.with_columns(
        source=rng.integers(2, size=len(frame)), target=rng.integers(3, size=len(frame))
    )
    return tw.Trails.from_transitions(frame, count="1", **options)


def made_from(trails, attributes=None, exclude=None, own=None, min_size=1):
    return make_selectors(
        SortedRows.of(trails), SelectorOptions.of(trails, attributes, exclude, own), min_size
    )


@settings(max_examples=120)
@given(st.sampled_from(NAMES), columns())
def test_an_attributes_selectors_part_the_transitions_as_their_sql_does(name, values):
    trails = with_moves(pl.DataFrame({name: values, "row": range(SIZE), "coin": np.arange(SIZE) % 2}))
    made, order = made_from(trails, [name, "coin"]), SortedRows.of(trails).order
    assert (name in made.attributes) == (
        trails.transitions[name].n_unique() > 1
    ) or values.dtype.is_temporal()
    for family in np.unique(made.families):
        parts = [order[unpacked(cover, SIZE)] for cover in made.covers[made.families == family]]
        assert sorted(np.concatenate(parts)) == list(range(SIZE))
        assert all(map(len, parts))
    for at in range(min(len(made.conditions), 8)):
        candidate = np.array([at, len(made.conditions) - 1])
        flags = trails.collect({"in": made.describe(candidate)})["in"].fill_null(False)
        assert flags.arg_true().to_list() == sorted(order[unpacked(made.cover(candidate), SIZE)])


@settings(max_examples=25)
@given(st.permutations(NAMES), columns(), columns())
def test_filter_and_when_select_exactly_a_subgroup(names, first, second):
    frame = pl.DataFrame({names[0]: first, names[1]: second, "coin": np.arange(SIZE) % 5 < 2})
    trails = with_moves(frame)
    found = tw.subgroups(trails, top=3)
    for at, (description, size) in enumerate(found.table["description", "transitions"].iter_rows()):
        kept = trails.filter(description).transitions.group_by("source", "target").agg(pl.col("count").sum())
        assert sorted(kept.rows()) == sorted(
            found.explain(at).cells[:, :3].filter(pl.col("count") > 0).rows()
        )
        assert kept["count"].sum() == size
    grouped = tw.mixed(tw.group(b.uniform(), when=description), tw.group(b.uniform()))
    assert tw.compare(trails, {"two": grouped}, kappas=[1]).groups["transitions"][0] == size


def test_numbers_get_five_bins_with_round_edges():
    frame = pl.DataFrame({"km": [None, *(np.arange(100) + 0.123)], "rare": [0] * 91 + list(range(1, 11))})
    assert made_from(with_moves(frame)).conditions == [
        "km < 20",
        "km >= 20 AND km < 40",
        "km >= 40 AND km < 60",
        "km >= 60 AND km < 80",
        "km >= 80",
        "km IS NULL",
        "rare = 0",
        "rare >= 1",
    ]


def test_a_few_ids_and_computed_categories_go_by_value():
    trails = with_moves(pl.DataFrame({"shop_id": np.arange(40) % 8}))
    trails = trails.with_columns(
        size=(pl.col("shop_id") > 2).cast(pl.String).cast(pl.Enum(["true", "false"]))
    )
    wanted = [*(f"shop_id = {at}" for at in range(8)), "size = 'false'", "size = 'true'"]
    assert made_from(trails).conditions == wanted
    assert trails.filter(wanted[-1]).summary.transitions == 25


def test_a_computed_nan_is_not_a_large_number():
    trails = with_moves(pl.DataFrame({"x": np.arange(20.0)})).with_columns(y=pl.col("x") ** 2 / pl.col("x"))
    made = made_from(trails, ["y"])
    assert [unpacked(cover, 20).sum() for cover in made.covers[-2:]] == [4, 1]


def test_times_give_hour_weekday_and_month_in_the_time_zone():
    times = ["2024-03-31T23:30:00Z", "2024-03-31T12:00:00Z"] * 2
    trails = with_moves(pl.DataFrame({"when": times}), time="when", time_zone="Europe/Berlin")
    wanted = ["hour = 1", "hour = 14", "weekday = 1", "weekday = 7", "month = 3", "month = 4"]
    assert made_from(trails).conditions == wanted
    assert made_from(trails, ["Hour"]).conditions == wanted[:2]
    assert made_from(trails, exclude=["weekday"]).attributes == ["hour", "month"]
    assert [trails.filter(each).summary.transitions for each in wanted] == [2] * 6


def test_a_time_that_gives_selectors_is_not_said_to_be_left_out():
    times = pl.Series([dt.datetime(2024, 3, 1, hour) for hour in (8, 20)] * 2)
    made = made_from(with_moves(pl.DataFrame({"paid": times, "born": times.dt.date()})))
    assert made.attributes == ["paid"]
    assert made.notes == ["Left out, as they never vary: 'born'."]


def test_lists_and_durations_are_reached_by_conditions():
    frame = pl.DataFrame(
        {"tags": [["jazz"], [], ["pop"]], "wait": [dt.timedelta(minutes=n) for n in (1, 9, 9)]}
    )
    made = made_from(with_moves(frame), own=["ARRAY_CONTAINS(tags, 'jazz')", "wait > INTERVAL '5 minutes'"])
    assert [unpacked(cover, 3).sum() for cover in made.covers] == [1, 2]


def test_ids_constants_and_foresight_are_left_out_with_a_note(visits):
    frame = visits.with_row_index("row").with_columns(
        email=pl.format("{}@example.org", "user"),
        photoID=pl.col("row") * 7 % 1000,
        member=pl.col("user") + 1000,
        site=pl.lit("web"),
        empty=None,
        tags=[1, 2],
        paid=pl.col("row") % 40,
    )
    trails = tw.Trails.from_transitions(frame, user="user").with_columns(stays="source = target")
    found = tw.subgroups(trails, depth=1)
    assert found.attributes == ("country", "evening", "age", "paid")
    assert found.notes == (
        "Left out, as they tell of the target or the next event: 'stays'.",
        "Left out, as they look like ids: 'row', 'email', 'photoID', 'member'.",
        "Left out, as they never vary: 'site', 'empty'.",
        "Left out, as they are no categories, numbers or times: 'tags'.",
    )
    named = tw.subgroups(trails, ["stays", "email"], depth=1, min_size=10)
    assert "by its very definition" in named.notes[0]
    assert named.notes[1] == "Only the 100 most frequent values were tried: 'email'."


def test_own_selectors_combine_safely(trails):
    own = ["country = 'DE' OR age > 200 -- Germans", "evening"]
    table = tw.subgroups(trails, selectors=own).table
    assert table["description"][0] == "(country = 'DE' OR age > 200) AND evening"
    assert table["transitions"][0] == trails.filter("country = 'DE' AND evening").summary.transitions
    assert len(table) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attributes": ["contry"]}, "Did you mean 'country'"),
        ({"attributes": ["age > 3"]}, "selectors="),
        ({"attributes": [3]}, "list of columns"),
        ({"exclude": ["agee"]}, "exclude"),
        ({"exclude": ["age", "country", "evening"]}, "no attribute.*Name one in attributes="),
        ({"selectors": ["age + 1"]}, "not true or false"),
        ({"selectors": ["age >"]}, "not an SQL"),
        ({"selectors": ["age > 0", "age < 0"]}, "No selector covers"),
        ({"attributes": ["country"], "min_size": 5000}, "no value has 5,000.*lower min_size"),
    ],
)
def test_mistakes_name_their_remedy(trails, options, message):
    with pytest.raises(InputError, match=message):
        tw.subgroups(trails, **options)


def test_too_many_selectors_are_refused(trails, monkeypatch):
    monkeypatch.setattr(selectors, "MOST_SELECTORS", 6)
    with pytest.raises(LimitError, match="over 6 selectors"):
        tw.subgroups(trails)
