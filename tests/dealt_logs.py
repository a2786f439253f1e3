"""Small logs that are dealt as large ones are, and the check that nothing tells them from those in memory."""

from dataclasses import asdict

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from trailwise.trails.shares import dealers, dealing, dealt


def deal_small(patch, share_rows=40, chunk_rows=70):
    """Every log in a file is then streamed, in many shares, and a user with 40 events is a busy one."""
    patch.setattr(dealt, "HELD_ROWS", -1)
    patch.setattr(dealing, "SHARE_ROWS", share_rows)
    patch.setattr(dealing, "SAMPLE_EVERY", 2)
    patch.setattr(dealers, "CHUNK_ROWS", chunk_rows)


STATES = pl.DataFrame({"id": [f"s{at}" for at in range(11)], "kind": [*"aabbccaabb", None]})
USERS = pl.DataFrame({"user": [str(at) for at in range(0, 30, 2)], "age": range(15)})


def event_log(seed, rows=400):
    """Shuffled users, of whom one has a third of the events, with ties, gaps and empty cells."""
    rng = np.random.default_rng(seed)

    def holed(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(rows) < 0.03), None)

    return pl.DataFrame(
        {
            "user_id": holed(np.where(rng.random(rows) < 0.35, 4, rng.integers(0, 30, rows))),
            "event": holed([f"s{at}" for at in rng.integers(0, 12, rows)]),
            "timestamp": holed(1_700_000_000 + 60 * rng.integers(0, 300, rows)),
            "visit": holed(rng.choice(["x", "y"], rows, p=[0.9, 0.1])),
            "price": holed(rng.integers(0, 5, rows)),
        }
    )


def assert_same(trails, expected, columns=None):
    assert asdict(trails.summary) == asdict(expected.summary)
    assert str(trails.summary) == str(expected.summary)
    assert_frame_equal(trails.states, expected.states)
    assert_frame_equal(trails.tally(columns or {}), expected.tally(columns or {}))
