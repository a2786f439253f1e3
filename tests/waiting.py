"""Waiting for what another thread or process does."""

import time

PATIENCE = 90


def eventually(probe):
    """The probe's first true answer."""
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return found
