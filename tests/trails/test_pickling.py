import copy
import pickle

import polars as pl
import pytest

import trailwise as tw

LOG = {"user_id": [1, 1, 1, 2, 2], "event": list("abcba"), "timestamp": [1, 2, 3, 1, 2], "x": [1, 2, 3, 4, 5]}
STATES = {"id": list("abc"), "kind": list("kkl")}


@pytest.mark.parametrize("is_read", [False, True])
def test_trails_come_back_whole(tmp_path, is_read):
    pl.DataFrame(LOG).write_csv(tmp_path / "log.csv")
    for trails in (
        tw.Trails.from_events(tmp_path / "log.csv", states=STATES).filter("x < 5").with_columns(y="2 * x"),
        tw.Trails.from_events(LOG, states=STATES).join({"user": [1], "age": [30]}).moves(),
        tw.Trails.from_paths({"path": ["a;b;<;c", "c;a"]}, back="<", states=STATES),
    ):
        if is_read:
            trails.moves().counts()
        again = pickle.loads(pickle.dumps(trails))
        assert again.transitions.equals(trails.transitions)
        assert again.coarsen("kind").with_ends().summary == trails.coarsen("kind").with_ends().summary
        assert again.overlaps(trails)
        assert copy.deepcopy(trails) is trails


def test_streamed_trails_say_why_not(tmp_path, monkeypatch):
    monkeypatch.setattr("trailwise.trails.shares.dealt.HELD_ROWS", 1)
    pl.DataFrame(LOG).write_parquet(tmp_path / "log.parquet")
    trails = tw.Trails.from_events(tmp_path / "log.parquet")
    trails.counts()
    with pytest.raises(TypeError, match=r"streamed.*counts"):
        pickle.dumps(trails)
