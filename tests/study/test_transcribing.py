from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import trailwise as tw
from trailwise.study.transcribing import UNKNOWN, transcribed
from trailwise.tables import TableFile

LOG = "user_id,event,timestamp,lat,lon\nu,a,1,50,9\nu,b,2,50.1,9\nu,a,9,50,9\nv,b,1,50.1,9\nv,a,2,50,9\n"


def events(**keywords):
    return tw.Trails.from_events("log.csv", **keywords)


@pytest.fixture
def reopened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text(LOG)
    Path("users.txt").write_text("u;30\nv;50\n")
    Path("downloads").mkdir()

    def reopened(trails):
        Path("downloads/study.toml").write_text(transcribed(trails).text)
        return tw.load_study("downloads/study.toml")

    return reopened


@pytest.mark.parametrize(
    "make",
    [
        lambda: events(max_gap=timedelta(seconds=3), time_format="s", trail=None),
        lambda: events(time=None, user=None).with_ends().sample(100),
        lambda: events().join(TableFile("users.txt", ["user", "age"], ";")).filter("age > 40"),
        lambda: events().with_columns(late="step > 1").with_user_columns(n="count(*)"),
        lambda: tw.Trails.from_points(Path("log.csv"), tw.geo.Grid("1km")),
    ],
)
def test_the_file_makes_the_same_trails(reopened, make):
    trails = make()
    assert_frame_equal(reopened(trails).trails.transitions, trails.transitions)


@pytest.mark.parametrize(
    "make",
    [
        lambda: tw.Trails.from_events(pl.read_csv("log.csv")),
        lambda: tw.Trails.from_sequences([["a", "b"]]),
        lambda: events().filter(pl.col("step") > 1),
        lambda: events().split()[0],
        lambda: events().moves(),
        lambda: events().sample(2, seed=3),
    ],
)
def test_what_a_file_cannot_hold_stops_it(reopened, make):
    assert UNKNOWN in transcribed(make()).text
    with pytest.raises(tw.TrailwiseError):
        reopened(make())


def test_a_study_prints_its_size_and_formulas(reopened):
    study = tw.Study(reopened(events()).trails, {"<b>": 2 * tw.beliefs.stay()})
    assert repr(study) == f"{study.trails!r}\n\nHypotheses\n  <b> = 2 * stay()"
    assert "&lt;b&gt; = 2 * stay()" in study._repr_html_()
