"""A log that is dealt into shares on disk gives what the same log gives in memory."""

import errno
import gzip
import tempfile
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from dealt_logs import STATES, USERS, assert_same, deal_small, event_log
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import trailwise as tw
from trailwise import Trails
from trailwise import beliefs as b
from trailwise.errors import InputError, LimitError
from trailwise.tables import parts, spill, times
from trailwise.trails.ranks import value_at
from trailwise.trails.shares import dealing, dealt


def both(make):
    """What `make` gives with its log dealt, and held."""
    with pytest.MonkeyPatch.context() as patch:
        deal_small(patch)
        streamed = make()
        assert streamed._plan.origin.dealt
        assert streamed.summary.transitions
    held = make()
    assert not held._plan.origin.dealt
    return streamed, held


def saved(log, folder, suffix="parquet", files=3):
    for at, piece in enumerate(log.iter_slices(-(-len(log) // files))):
        path = folder / f"log{at + 9}.{suffix}"
        if suffix in ("parquet", "jsonl"):
            (piece.write_parquet if suffix == "parquet" else piece.write_ndjson)(path)
        else:
            text = piece.write_csv().encode()
            path.write_bytes(gzip.compress(text) if suffix.endswith("gz") else text)
    return folder / f"log*.{suffix}"


OPTIONS = [
    {},
    {"max_gap": "10min", "self_transitions": False},
    {"ties": "break", "trail": "visit"},
    {"ties": "shuffle", "seed": 3},
    {"user": None, "max_gap": "90s"},
    {"user": None, "time": None},
    {"user": None, "trail": "visit"},
    {"time": None, "states": STATES, "unknown_states": "drop"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options))
def test_events_in_any_order_give_the_same_trails(tmp_path, options):
    seed = OPTIONS.index(options)
    path = saved(event_log(seed), tmp_path, ["parquet", "csv", "csv.gz", "jsonl"][seed % 4])
    streamed, held = both(lambda: Trails.from_events(path, **options))
    history = {name: name for name in ("user", "trail", "step", "previous")}
    assert_same(streamed, held, {"price": "price", **history})
    assert (streamed.counts() != held.counts()).nnz == 0
    assert_same(streamed.with_ends(), held.with_ends(), history)
    assert_same(streamed.filter("price = 1"), held.filter("price = 1"))
    assert_frame_equal(streamed.transitions, held.transitions)


METHODS = {
    "steps": lambda t: t.filter("step <= 2 OR previous = 's3'"),
    "columns": lambda t: t.with_columns(late="hour >= 1").filter("late AND source_kind = 'a'"),
    "user columns": lambda t: t.with_user_columns(n="count(*)").filter("n > 9"),
    "join": lambda t: t.join(USERS).filter("age > 1"),
    "coarsen": lambda t: t.filter("price > 0").coarsen("kind").filter("step > 1"),
    "first half": lambda t: t.filter("price > 0").split(0.3, seed=1)[0],
    "second half": lambda t: t.split(0.3, seed=1)[1].with_ends("5min"),
    "moves": lambda t: t.moves().with_ends(until="2023-11-15 02:00"),
    "across all users": lambda t: t.filter("price > avg(price)"),
    "sample": lambda t: t.sample(60, seed=2).filter("hour >= 0 AND source_kind = 'a'"),
}


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    path = saved(event_log(20), tmp_path_factory.mktemp("log"), "csv")
    return both(lambda: Trails.from_events(path, max_gap="1h", states=STATES, unknown_states="drop"))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_same(pair, method):
    assert_same(*map(METHODS[method], pair), {"duration": "duration"})


def test_a_busy_user_is_cut_into_slices(pair):
    sizes = pair[0]._plan.run(["user"], lambda frame: (frame["user"] == "4").sum()).results
    assert np.count_nonzero(sizes) > 2
    assert max(sizes) < 70


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from(["s0", "s1", "s2", "s10", None]), st.integers(0, 30)),
        min_size=25,
        max_size=50,
    ),
    st.sampled_from([None, 2]),
    st.sampled_from(["file", "break", "shuffle"]),
    st.booleans(),
    st.integers(2, 9),
)
def test_slices_of_one_user_join_without_a_seam(events, max_gap, ties, stays, share_rows):
    log = pl.DataFrame([("s0", -2), ("s2", -1), *events], ["event", "timestamp"], orient="row")
    options = {"user": None, "max_gap": max_gap, "ties": ties, "self_transitions": stays, "states": STATES}
    history = {name: name for name in ("trail", "step", "previous")}
    with pytest.MonkeyPatch.context() as patch:
        deal_small(patch, share_rows)
        pair = [Trails.from_events(each, **options) for each in (log.lazy(), log)]
        assert_same(*(each.with_ends().coarsen("kind") for each in pair), history)
        assert_same(*(each.filter("source != 's1'") for each in pair), history)


def test_overlaps_and_shared_users(pair):
    streamed, held = pair
    first, second = streamed.split()
    assert first.overlaps(streamed)
    assert not first.overlaps(second)
    assert not first.with_ends().overlaps(second)
    assert first.sample(30).overlaps(first)
    assert not first.sample(30).overlaps(second)
    assert first.shared_users(second) == 0
    assert first.shared_users(streamed) == held.split()[0].summary.users


def test_a_sample_keeps_its_ends_but_cannot_be_given_any(pair):
    sample = pair[1].with_ends().sample(90)
    assert tw.compare(sample, {"seen": b.observed()}).summary.states == len(STATES) + 2
    inner = sample.filter("source != '(start)' AND target != '(end)'").counts()[:-2, :-2]
    assert (sample.without_ends().counts() != inner).nnz == 0
    with pytest.raises(InputError, match="Call with_ends first"):
        pair[1].sample(90).with_ends()


def test_every_verb_gives_the_same(pair):
    groups = {"g": tw.mixed(tw.group(b.same("coalesce(kind, id)"), when="step <= 2"), tw.group(b.uniform()))}
    verbs = [
        lambda t: (
            tw.compare(
                t.filter("source != 's10'").coarsen("kind"), {"g": tw.split(b.stay(), by="price")}
            ).ranking
        ),
        lambda t: tw.compare(t, groups).ranking,
        lambda t: tw.order(t, max_order=2).ranking,
        lambda t: tw.held_out(t, {"kind": b.same("coalesce(kind, id)")}, folds=2).ranking,
        lambda t: tw.funnel(t).table,
        lambda t: tw.subgroups(t, attributes=["price"], depth=1).table,
    ]
    for verb in verbs:
        assert_frame_equal(*map(verb, pair))


@pytest.mark.parametrize("options", [{}, {"user": "user_id", "time": "timestamp", "count": "price"}], ids=str)
def test_transitions_give_the_same(tmp_path, options):
    log = event_log(5).with_columns(pl.col("price").fill_null(2), target=pl.col("event").shift())
    path = saved(log, tmp_path, "csv")
    streamed, held = both(lambda: Trails.from_transitions(path, source="event", **options))
    assert_same(streamed, held, {"visit": "visit"})
    assert_frame_equal(streamed.transitions, held.transitions)
    assert_same(streamed.sample(50), held.sample(50))
    assert 20 < streamed.sample(50).summary.transitions <= 50


def test_a_lazy_frame_runs_once_and_waits_on_disk(monkeypatch):
    monkeypatch.setattr(parts, "HELD_BYTES", 100)
    log, runs = event_log(1), []
    query = log.lazy().map_batches(lambda frame: runs.append(1) or frame)
    deal_small(monkeypatch)
    assert_same(Trails.from_events(query), Trails.from_events(log), {"price": "price"})
    assert len(runs) == 1


def lines(values, column="timestamp"):
    rows = range(len(values))
    log = {"user_id": [at % 3 for at in rows], "event": [f"s{at * at % 7}" for at in rows], "timestamp": rows}
    return pl.DataFrame(log | {column: values})


AUTUMN = [datetime(2024, 10, 27, 0, 30) + timedelta(minutes=at - 60 * (at >= 150)) for at in range(300)]
COLUMNS = {
    "one late day first": lines(["03/04/2024 10:00", "04/03/2024 10:00"] * 99 + ["13/04/2024 10:00"]),
    "one late spelling": lines(["13.04.2024 10:00"] * 199 + ["13/Apr/2024:09:00:00 +0200"]),
    "one late fraction": lines([str(at) for at in range(199)] + ["0.5"]),
    "one number that is no date": lines([20240101 + at % 28 for at in range(150)] + [20240199, 20240201]),
    "a repeated hour": lines([str(time) for time in AUTUMN]),
    "one late code": lines(["1"] * 199 + ["007"], "x"),
    "one late word": lines(["1.5"] * 199 + ["none at all"], "x"),
    "one late float": lines(["NA"] * 100 + ["1"] * 99 + ["2.5"], "x"),
    "one late date": lines(["03/04/2024"] * 199 + ["04/13/2024"], "x"),
}


@pytest.mark.parametrize("case", COLUMNS)
def test_one_value_decides_how_its_whole_column_is_read(tmp_path, case):
    path = saved(COLUMNS[case], tmp_path, "csv", files=1)
    streamed, held = both(lambda: Trails.from_events(path, time_zone="Europe/Berlin"))
    assert_same(streamed, held, {"time": "time"})
    assert_frame_equal(streamed.transitions, held.transitions)


def test_much_spelled_text_is_parsed_in_parts(monkeypatch):
    monkeypatch.setattr(times, "SPELLED_ROWS", 50)
    trails = Trails.from_events(lines(["3/4/2024 9:05", "4/3/2024 10:00"] * 99 + ["4/13/2024 1:00"]))
    assert set(trails.transitions["time"].dt.strftime("%m-%d %H:%M")) == {"03-04 09:05", "04-03 10:00"}


def test_categories_are_text_in_any_file(tmp_path):
    log = COLUMNS["one late day first"].with_columns(x=pl.int_range(pl.len()))
    log[:50].write_parquet(tmp_path / "1.parquet")
    log[50:].cast(pl.String).cast(pl.Categorical).write_parquet(tmp_path / "2.parquet")
    expected = Trails.from_events(log.cast({"x": pl.String})).transitions
    for trails in both(lambda: Trails.from_events(tmp_path / "*.parquet")):
        assert_frame_equal(trails.transitions, expected)


def test_ids_match_by_their_text_across_files(tmp_path):
    log = event_log(2)
    log[:200].write_parquet(tmp_path / "1.parquet")
    log[200:].with_columns(pl.col("user_id").cast(pl.String) + " ").write_parquet(tmp_path / "2.parquet")
    assert_same(*both(lambda: Trails.from_events(tmp_path / "*.parquet")))


TIED = pl.DataFrame({"user_id": np.arange(1500) // 30, "event": np.arange(1500) % 7, "timestamp": 5})
FLOWS = pl.DataFrame({"source": range(200), "target": range(1, 201), "n": [5, 2] * 100})
FAULTS = {
    "a time": (lines(["2024-01-01 10:00:00"] * 180 + ["soon"]), Trails.from_events),
    "times of two kinds": (
        lines([*map(str, range(100)), *["2024-01-01 10:00:00"] * 99, "x"]),
        Trails.from_events,
    ),
    "a number among dates": (
        lines(["2024-01-01 10:00:00"] * 100 + [*map(str, range(99, 0, -1))]),
        Trails.from_events,
    ),
    "day or month": (lines(["03/04/2024"] * 200), Trails.from_events),
    "a state": (event_log(3), lambda path: Trails.from_events(path, states=STATES[:8])),
    "ties": (TIED, Trails.from_events),
    "plain numbers": (lines(range(200)), lambda path: Trails.from_events(path, max_gap="2d")),
    "a count": (
        FLOWS.with_columns(n=pl.Series([1] * 199 + [-1])),
        lambda p: Trails.from_transitions(p, count="n"),
    ),
    "unnamed counts": (FLOWS, Trails.from_transitions),
    "nothing left": (event_log(3), lambda path: Trails.from_events(path).filter("price > 9")),
    "no user at all": (event_log(3).with_columns(user_id=None), Trails.from_events),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_has_the_same_message(tmp_path, monkeypatch, case):
    log, make = FAULTS[case]
    path = saved(log, tmp_path, "csv")
    with pytest.raises(InputError) as held:
        make(path).counts()
    deal_small(monkeypatch, share_rows=200)
    with pytest.raises(InputError) as streamed:
        make(path).counts()
    assert str(streamed.value) == str(held.value)


def test_a_join_without_any_match_is_refused(pair):
    with pytest.raises(InputError, match="matches no transition"):
        pair[0].join({"user": ["nobody"], "age": [1]}).filter("age = 1").counts()


def test_what_needs_too_much_memory_is_refused(pair, monkeypatch):
    streamed = pair[0]
    monkeypatch.setattr(dealt, "room", lambda: 100)
    for verb in (tw.order, tw.subgroups, lambda trails: trails.filter("price > avg(price)").counts()):
        with pytest.raises(LimitError, match=r"memory.*trails\.sample"):
            verb(streamed)
    assert len(streamed.sample(80).transitions) <= 80
    monkeypatch.undo()
    monkeypatch.setattr(dealing, "MOST_USER_ROWS", 50)
    with pytest.raises(LimitError, match="with_user_columns takes up to 50 "):
        streamed.with_user_columns(n="count(*)").filter("n > 1").counts()
    assert_frame_equal(*(each.transitions.sort("user", maintain_order=True) for each in pair))


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()], ids=repr)
def test_a_full_disk_or_ctrl_c_leaves_no_file(tmp_path, monkeypatch, fault):
    path, opened, real = saved(event_log(0), tmp_path), [], tempfile.TemporaryFile

    def failing(**options):
        file = real(dir=tmp_path, **options)
        opened.append(file)
        assert len(list(tmp_path.iterdir())) == 3

        class Failing:
            seek, close = file.seek, file.close

            def write(self, content):
                raise fault

        return Failing()

    deal_small(monkeypatch)
    trails = Trails.from_events(path)
    with monkeypatch.context() as patch:
        patch.setattr(spill.tempfile, "TemporaryFile", failing)
        with pytest.raises((LimitError, KeyboardInterrupt)) as caught:
            trails.counts()
    assert caught.type is KeyboardInterrupt or "is full. Make room there, or set TMPDIR" in str(caught.value)
    assert opened[0].closed
    assert_same(trails, Trails.from_events(event_log(0)))


def test_a_rank_across_blocks_is_exact():
    values = np.random.default_rng(0).integers(2**62, 2**62 + 2**52, 999).astype(np.uint64)
    for rank in (0, 500, 998):
        found = value_at(
            lambda task: [task(each) for each in np.array_split(values, 7)], lambda _, at=rank: at
        )
        assert found == np.sort(values)[rank]


def test_short_years_are_settled_by_the_whole_log(tmp_path):
    days = [f"{day}/04/{year}" for year in (22, 23, 24) for day in (13, 14, 15, 16)]
    log = pl.DataFrame({"user_id": range(12), "event": "a", "timestamp": days})
    path = saved(pl.concat([log, log.with_columns(event=pl.lit("b"))] * 20), tmp_path, "csv")
    for trails in both(lambda: Trails.from_events(path, ties="file")):
        assert sorted(trails.tally({"y": "year"})["y"].unique()) == [2022, 2023, 2024]
