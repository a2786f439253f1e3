"""A track is all that one source of one user sent to one feed. Duplicates and sessions exist within it."""

import json
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from trailwise.sensing.processors.blocks import KEY, RECORD, SUBMISSION, Block

_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


class Track(NamedTuple):
    generation: int
    feed: int
    user: int
    source: str

    @property
    def id(self) -> int:
        return _hash(json.dumps(self)) >> 1


def with_keys(block: Block) -> Block:
    """Key each point by all that it says. Equal keys are one point, sent twice."""
    rows = block.rows + 0.0  # Also turns -0.0 into 0.0.
    bits = rows.view(np.uint64).copy()
    bits[:, SUBMISSION], bits[:, KEY] = _hash(block.shape.text), 0
    bits[:, RECORD] = [_hash(json.dumps(texts)) for texts in block.texts] if block.texts else 0
    bits += np.arange(1, bits.shape[1] + 1, dtype=np.uint64) * _ODD[0]
    for factor in _ODD:
        bits ^= bits >> 31
        bits *= factor
    bits ^= bits >> 31
    rows[:, KEY] = bits.sum(axis=1) >> 11
    return Block(block.shape, rows, block.texts)


def without_repeats(block: Block, known: list[Block]) -> Block:
    """The first point of each key that is not among the known ones."""
    keys, places = np.unique(block.rows[:, KEY], return_index=True)
    if known:
        places = places[~np.isin(keys, np.concatenate([each.rows[:, KEY] for each in known]))]
    return block if len(places) == len(block) else block.take(np.sort(places))


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())
