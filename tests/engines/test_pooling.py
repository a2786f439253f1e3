import threading
from functools import partial

import pytest

from trailwise.engines.spark import Pool


def doubling():
    rounds = []
    return Pool(lambda questions: rounds.append(questions) or [2 * each for each in questions]), rounds


def climb(pool, value):
    while value < 20:
        value = pool.ask(value)
    return value


def test_searches_share_rounds_and_each_gets_its_own_answers():
    pool, rounds = doubling()

    def inner():
        return sum(pool.together([partial(climb, pool, 7), partial(climb, pool, 11)]))

    assert pool.together([partial(climb, pool, 3), inner, partial(climb, pool, 99)]) == [24, 28 + 22, 99]
    assert rounds == [[3, 7, 11], [6, 14], [12]]
    assert climb(pool, 10) == 20


@pytest.mark.parametrize("fault", [KeyboardInterrupt, ValueError])
@pytest.mark.parametrize("in_a_search", [False, True])
def test_a_failure_ends_every_search(fault, in_a_search):
    def fail(*_):
        raise fault

    pool, threads = Pool(fail), []

    def search():
        threads.append(threading.current_thread())
        return pool.together([partial(climb, pool, 1)])

    with pytest.raises(fault):
        pool.together([search, search, fail if in_a_search else search])
    for thread in threads:
        thread.join(60)
    assert threads
    assert not any(thread.is_alive() for thread in threads)
