"""`after`: people cannot choose what has already ended."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import require_column
from trailwise.beliefs.shapes import Shape
from trailwise.beliefs.shapes.intervals import Intervals
from trailwise.beliefs.states import States
from trailwise.errors import InputError
from trailwise.tables.instants import instants
from trailwise.tables.times import NO_TIME

_REMEDY = "Fill it in. For what is still open, that is a time after all others."


@dataclass(frozen=True, eq=False, repr=False)
class Available(Belief):
    """What `after` and `overlap` share: the columns of each state's interval."""

    start: str | pl.Expr = "start"
    end: str | pl.Expr = "end"
    _overlap: ClassVar[bool]

    def __post_init__(self) -> None:
        require_column("start", self.start, "opened")
        require_column("end", self.end, "closed")

    def shape(self, states: States, *parts: Shape) -> Shape:
        start, end = (states.complete(states.column(each), _REMEDY) for each in (self.start, self.end))
        read = pl.DataFrame({"start": start, "end": end})
        return states.remember(read, lambda: Intervals(*_ranks(states, start, end), self._overlap))


@dataclass(frozen=True, eq=False, repr=False)
class After(Available):
    """w[i,j] = 1 if j ends after i starts. `start` and `end` are columns of the states: times or numbers.

    >>> After("opened", "closed")
    after(start='opened', end='closed')
    """

    _overlap = False


def _ranks(states: States, start: pl.Series, end: pl.Series) -> tuple[Any, Any]:
    """Only the order of the times matters."""
    if start.dtype.is_numeric() and end.dtype.is_numeric():
        times = [each.to_numpy() for each in (start, end)]
    else:
        try:
            read = [instants(each, "the table of states") for each in (start, end)]
        except InputError as fault:
            raise states.fault(str(fault)) from None
        if (read[0].zone is None) != (read[1].zone is None):
            raise states.fault(
                f"of {start.name!r} and {end.name!r}, only one holds dates. Give both as dates."
            )
        for each in read:
            states.complete(pl.Series(each.ticks).replace(NO_TIME, None), _REMEDY)
        times = [each.at(np.arange(len(states))).to_physical().to_numpy() for each in read]
    starts, ends = np.unique(np.concatenate(times), return_inverse=True)[1].reshape(2, -1)
    if (starts > ends).any():
        state = int(np.argmax(starts > ends))
        raise states.fault(
            f"state {states.name(state)} starts at {start[state]}, after its end at {end[state]}. "
            "Correct it, or swap start and end."
        )
    return starts, ends
