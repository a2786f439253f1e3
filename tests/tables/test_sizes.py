"""The guesses that decide whether a log is held in memory."""

import gzip

import numpy as np
import polars as pl
import pytest

import trailwise as tw
from trailwise.tables import Table, files, room
from trailwise.trails.shares import dealt

ROWS = 60_000


def log(first=""):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "user_id": np.arange(ROWS) // 30,
            "event": "https://example.org/page/" + pl.Series(rng.integers(0, 50, ROWS)).cast(pl.String),
            "timestamp": np.arange(ROWS),
            "note": [first] * 200 + [""] * (ROWS - 200),
        }
    )


def members(content):
    return b"".join(gzip.compress(content[at : at + 5000]) for at in range(0, len(content), 5000))


FILES = {
    "long first rows.csv": lambda: log("word " * 200).write_csv().encode(),
    "a.csv.gz": lambda: gzip.compress(log().write_csv().encode(), 1),
    "members.csv.gz": lambda: members(log().write_csv().encode()),
    "returns.csv": lambda: log().write_csv(line_terminator="\r").encode(),
    "a.jsonl.gz": lambda: gzip.compress(log().write_ndjson().encode(), 1),
}


@pytest.mark.parametrize("name", FILES)
def test_the_rows_of_a_file_are_guessed_closely(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name]())
    table = Table(tmp_path / name)
    assert not table.is_held
    assert table.size() == pytest.approx(ROWS, rel=0.2)


def test_json_lines_are_read_in_chunks_with_their_late_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "TEXT_LENGTH", 30)
    (tmp_path / "a.jsonl").write_text('{"a": "x", "*": 1}\n' * 9 + "\n" * 80 + '{"late": 2}')
    assert tw.read(tmp_path / "a.jsonl").rows() == [("x", 1, None)] * 9 + [(None, None, 2)]


def test_a_small_container_streams_sooner(tmp_path, monkeypatch):
    log().write_parquet(path := tmp_path / "a.parquet")
    monkeypatch.setattr(room, "_LIMITS", [limit := tmp_path / "memory.max"])
    limit.write_text("max\n")
    assert dealt.is_best_held(Table(path))
    limit.write_text("8000000\n")
    assert room.room() == 100_000
    assert not dealt.is_best_held(Table(path))
