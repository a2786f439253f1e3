"""A track is all that one source of one user sent to one feed. Duplicates and sessions exist within it."""

import json
from typing import NamedTuple

import numpy as np

from trailwise.sensing.processors.blocks import KEY, RECORD, SESSION, SUBMISSION, Block, Matrix, hashed

_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


class Track(NamedTuple):
    generation: int
    feed: int
    user: int
    source: str

    @property
    def id(self) -> int:
        return hashed(json.dumps(self)) >> 1


def with_keys(block: Block) -> Block:
    """Key each point by all that it says. Equal keys are one point, sent twice."""
    rows = block.rows + 0.0  # Also turns -0.0 into 0.0.
    bits = rows.view(np.uint64).copy()
    bits[:, SUBMISSION], bits[:, KEY], bits[:, SESSION] = block.shape.id, 0, 0
    bits[:, RECORD] = [hashed(json.dumps(texts)) for texts in block.texts] if block.texts else 0
    bits += np.arange(1, bits.shape[1] + 1, dtype=np.uint64) * _ODD[0]
    for factor in _ODD:
        bits ^= bits >> 31
        bits *= factor
    bits ^= bits >> 31
    rows[:, KEY] = bits.sum(axis=1) >> 11
    return Block(block.shape, rows, block.texts)


def keys_of(blocks: list[Block]) -> Matrix:
    """In order."""
    return np.sort(np.concatenate([each.rows[:, KEY] for each in blocks])) if blocks else np.empty(0)


def without_repeats(block: Block, known: Matrix) -> Block:
    """The first point of each key that is not among the known ones, which are in order."""
    keys, places = np.unique(block.rows[:, KEY], return_index=True)
    if len(known):
        places = places[known.take(known.searchsorted(keys), mode="clip") != keys]
    return block if len(places) == len(block) else block.take(np.sort(places))
