"""From ids to small whole numbers, a batch at a time, so that a log's text is never held."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from numbers import Integral
from threading import Lock
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes
from trailwise.errors import InputError, LimitError
from trailwise.tables.growing import Growing
from trailwise.tables.ids import as_range, id_text, plain_numbers
from trailwise.tables.letter_case import Speller
from trailwise.tables.room import MOST_ROWS

Tidy = Callable[[pl.Series], pl.Series]

EMPTY = -1
_SEEDS = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F)
_FIRST_SLOTS = 1 << 16
_MANY_IDS = 1 << 20


@dataclass(frozen=True)
class Hashed:
    """A batch of ids, with two hashes of each."""

    values: pl.Series
    first: NDArray[np.uint64]
    second: NDArray[np.uint64]


def hashed(values: pl.Series) -> Hashed:
    """The part of coding that does not depend on earlier batches."""
    if values.dtype not in (pl.String, pl.Int64):
        values = values.cast(pl.Int64) if values.dtype in (pl.Int32, pl.UInt32) else id_text(values)
    hashes = values.to_frame().select(pl.first().hash(seed).alias(str(seed)) for seed in _SEEDS)
    first, second = (column.to_numpy() for column in hashes)
    # Numba would compile once more for arrays that may be written to.
    first.flags.writeable = second.flags.writeable = False
    return Hashed(values, first, second)


class Coder:
    """Numbers a column's values by first appearance.

    Values are told apart by 96 bits of hash. Among a billion ids, two share those with odds of 1 in 1e11.
    """

    def __init__(self, expected_rows: int = 0) -> None:
        self._slots = np.zeros((_FIRST_SLOTS, 2), np.uint64)
        self._values: list[pl.Series] = []
        self._codes = Growing(np.int32, expected_rows)
        self._types: set[pl.DataType] = set()
        self._known = 0

    def add(self, batch: Hashed) -> None:
        """Take the next batch."""
        from trailwise.trails.kernels import assign_codes, move_slots

        size = len(batch.values)
        self._types.add(batch.values.dtype)
        if self._codes.size + size > MOST_ROWS:
            raise LimitError(
                f"The table has over {MOST_ROWS:,} rows. Count parts of it, and use from_matrix."
            )
        codes, fresh = self._codes.extend(size), np.empty(size, np.int32)
        done = new = 0
        while True:
            done, found = assign_codes(
                batch.first, batch.second, done, self._slots, self._known, codes, fresh[new:]
            )
            self._known, new = self._known + found, new + found
            if done == size:
                break
            old, self._slots = self._slots, np.zeros((2 * len(self._slots), 2), np.uint64)
            move_slots(old, self._slots)
        if new:
            # Joining copies the text, which would otherwise keep its whole batch in memory.
            self._values.append(batch.values.gather(fresh[:new]).cast(pl.String) + "")

    def finish(self, tidy: Tidy = id_text) -> tuple[Codes, pl.Series]:
        """Each row's code, which is `EMPTY` where `tidy` leaves no id, and the id of each code."""
        values = pl.concat([pl.Series(dtype=pl.String), *self._values], rechunk=True)
        codes = self._codes.finish()
        ids = tidy(values)
        if ids.null_count() == 0 and ids.equals(values) and (len(self._types) < 2 or ids.is_unique().all()):
            return codes, ids
        distinct = ids.drop_nulls().unique(maintain_order=True)
        return recode(codes, places(ids, distinct)), distinct


def coded(*columns: pl.Series, tidy: Tidy = id_text) -> tuple[Codes, pl.Series]:
    """What a `Coder` makes of those columns, one after the other."""
    coder = Coder(sum(map(len, columns)))
    for values in columns:
        coder.add(hashed(values))
    return coder.finish(tidy)


class Index:
    """Finds ids among distinct ones, at 11 bytes for each. A join takes several times that, each time."""

    def __init__(self, ids: pl.Series | range, letter_case: str | None = "keep") -> None:
        self._range = ids if isinstance(ids, range) else as_range(ids)
        self._ids, self._lock = pl.Series(dtype=pl.String) if isinstance(ids, range) else ids, Lock()
        self._slots: NDArray[np.uint64] | None = None
        self._speller = Speller(self._ids.clear() if self._range else self._ids, letter_case)

    @classmethod
    def empty(cls) -> "Index":
        """One that finds nothing."""
        return cls(pl.Series(dtype=pl.String))

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self._range or self._ids, self._speller.letter_case)

    def find(self, ids: pl.Series) -> Codes:
        """Where each id is, or `EMPTY`."""
        if self._range:
            numbers = plain_numbers(ids).fill_null(-1).to_numpy() - self._range.start
            return np.where((numbers >= 0) & (numbers < len(self._range)), numbers, EMPTY).astype(np.int32)
        from trailwise.trails.kernels import find_places

        found, slots = np.empty(len(ids), np.int32), self._filled()
        for start in range(0, len(ids), _MANY_IDS):
            some, own = ids.slice(start, _MANY_IDS), found[start : start + _MANY_IDS]
            find_places(_hashes(some), slots, own)
            # A slot holds too little of a hash to be sure.
            at = pl.Series(own).replace(EMPTY, None)
            if len(wrong := (self._ids.gather(at).ne_missing(some) & at.is_not_null()).arg_true()):
                real = self._ids.is_in(some.gather(wrong).implode()).arg_true()
                among = places(some.gather(wrong), self._ids.gather(real))
                own[wrong.to_numpy()] = np.append(real.cast(pl.Int32).to_numpy(), EMPTY)[among]
        return found

    def match(self, ids: pl.Series, owner: str = "The table") -> Codes:
        """`find`, for tidy ids that may be in another letter case. `owner` is what has them."""
        found = self.find(ids)
        if self._speller.letter_case != "keep" and len(missed := np.flatnonzero(found == EMPTY)):
            found[missed] = self.find(self._speller.respelled(ids.gather(missed), lambda _: owner))
        return found

    def _filled(self) -> NDArray[np.uint64]:
        from trailwise.trails.kernels import enter_places

        with self._lock:
            if self._slots is None:
                size = len(self._ids)
                slots = np.zeros(size + max(size // 3, min(3 * size, _MANY_IDS)) + 1, np.uint64)
                for start in range(0, size, _MANY_IDS):
                    enter_places(_hashes(self._ids.slice(start, _MANY_IDS)), start, slots)
                self._slots = slots
            return self._slots


def _hashes(ids: pl.Series) -> NDArray[np.uint64]:
    hashes = ids.hash(_SEEDS[0]).to_numpy()
    hashes.flags.writeable = False
    return hashes


def places(ids: pl.Series, among: pl.Series) -> Codes:
    """Where each id is among distinct ones, or `EMPTY`."""
    if len(among) > 4 * _MANY_IDS and ids.dtype == among.dtype == pl.String:
        return Index(among).find(ids) if len(ids) else np.empty(0, np.int32)
    index = among.to_frame("id").with_row_index("place")
    found = ids.to_frame("id").join(index, on="id", how="left", maintain_order="left")["place"]
    return found.cast(pl.Int32).fill_null(EMPTY).to_numpy(writable=True)


def recode(codes: Codes, new: Codes) -> Codes:
    """Change each code c to `new[c]`, in place. `EMPTY` stays."""
    new = np.append(new, np.int32(EMPTY))
    for start in range(0, len(codes), 1 << 16):
        block = codes[start : start + (1 << 16)]
        block[:] = new.take(block)
    return codes


def lots(ids: pl.Series, seed: int) -> NDArray[np.uint64]:
    """A random number for each id, which depends on its text and the seed alone, on any machine."""
    draws = b"".join(blake2b(f"{seed}:{text}".encode(), digest_size=8).digest() for text in ids)
    return np.frombuffer(draws, "<u8")


def require_seed(seed: object) -> None:
    """Refuse a seed that is not a whole number."""
    if not isinstance(seed, Integral) or isinstance(seed, bool):
        raise InputError(f"seed is {seed!r:.100}, but must be a whole number.")
