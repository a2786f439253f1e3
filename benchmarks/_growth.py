"""Judging times at three sizes, of which the last is ten times the second."""

import sys

MOST_GROWTH = 15


def too_steep(name, times, shortest):
    """A line for the list of misses, or none. A time under `shortest` is too short to judge."""
    return [f"{name}: {times[2] / times[1]:.0f}x"] if times[2] > max(MOST_GROWTH * times[1], shortest) else []


def finish(missed):
    sys.exit("These grow faster than their input:\n" + "\n".join(missed) if missed else 0)
