import multiprocessing
import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from waiting import PATIENCE

from trailwise.engines.threads import balanced_blocks, even_blocks, run_blocks, thread_count, weighted_blocks
from trailwise.errors import InputError


@pytest.fixture(autouse=True)
def _three_threads(monkeypatch):
    monkeypatch.setenv("TRAILWISE_THREADS", "3")


@given(st.lists(st.integers(0, 50_000), min_size=1, max_size=40), st.integers(1000, 10**6))
def test_blocks_cover_each_row_once(costs, size):
    ends = np.cumsum([0, *costs])
    for blocks in weighted_blocks(ends, size), balanced_blocks(ends), even_blocks(len(costs), size % 7 + 1):
        assert [row for start, stop in blocks for row in range(start, stop)] == list(range(len(costs)))


def test_results_keep_their_order_and_blocks_can_nest():
    together = threading.Barrier(3, timeout=20)

    def task(start, stop):
        together.wait()
        return sum(run_blocks(lambda *_: start, even_blocks(4, 1), "inner"))

    assert run_blocks(task, even_blocks(6, 1), "outer") == [0, 4, 8, 12, 16, 20]


@pytest.mark.parametrize("fault", [ValueError, KeyboardInterrupt])
def test_the_earliest_failure_is_raised_and_stops_the_rest(fault):
    begun = []

    def task(start, stop):
        begun.append(start)
        time.sleep(0.001)
        if start >= 5:
            raise fault(start)

    with pytest.raises(fault, match=r"^5$"):
        run_blocks(task, even_blocks(1000, 1), "failing")
    assert len(begun) < 20


def _meet():
    together = threading.Barrier(3, timeout=20)
    run_blocks(lambda *_: together.wait(), even_blocks(3, 1), "meeting")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own():
    _meet()
    child = multiprocessing.get_context("fork").Process(target=_meet)
    child.start()
    child.join(PATIENCE)
    child.kill()
    assert child.exitcode == 0


def test_a_bad_thread_count_is_refused(monkeypatch):
    monkeypatch.setenv("TRAILWISE_THREADS", "0")
    with pytest.raises(InputError, match="TRAILWISE_THREADS"):
        thread_count()
