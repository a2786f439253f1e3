"""What a transition knows of those before it in its trail: `step`, `previous` and the trail's number."""

from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from trailwise.trails.origin import SLICE, SOURCE, TARGET, TRAIL, Observation, Origin
from trailwise.trails.plan import Column, OpenTrails


class Past(NamedTuple):
    """What the earlier slices of a busy user's events hand on to a slice."""

    steps: int = 0
    """Of the trail that runs into it."""
    previous: int | None = None
    trails: int = 0
    """How many have ended."""


class _Slice(NamedTuple):
    number: int
    follows: bool
    open_trails: OpenTrails
    trails: int
    is_one_run: bool
    """Whether its steps never start again."""
    end: Past | None
    """Counted from its own start. None if the steps start again after it."""


@dataclass(frozen=True, eq=False)
class History:
    """For one set of states. Its columns come before any step of a plan, so that no filter changes them."""

    recoded: pl.Series | None
    self_transitions: bool
    _pasts: dict[int | None, Past] = field(default_factory=dict)

    def columns(self, origin: Origin) -> tuple[Column, Column, Column]:
        """The step, the place of the previous state, and the number of a trail that has no name."""

        def prepare() -> None:
            if origin.dealt and not self._pasts:
                self._pasts.update(_handed_on(origin.dealt.run_slices(self._slice)))

        needs = (SOURCE, TARGET, TRAIL, SLICE)
        return (
            Column(needs, lambda frame: self._steps(frame, self._past(frame))[0], prepare=prepare),
            Column(needs, self._previous, prepare=prepare),
            Column(
                ("trail", SLICE), lambda frame: frame["trail"] + self._past(frame).trails, prepare=prepare
            ),
        )

    def _past(self, frame: pl.DataFrame) -> Past:
        return self._pasts.get(frame[SLICE][0] if len(frame) else None, Past())

    def _steps(self, frame: pl.DataFrame, past: Past) -> tuple[pl.Series, pl.Series, pl.Series]:
        """Each transition's step, its source if it counts as one, and whether the steps start again at it."""
        source, target, trail = frame[SOURCE], frame[TARGET], frame[TRAIL]
        if self.recoded is not None:
            source, target = self.recoded.gather(source), self.recoded.gather(target)
        opens = trail.ne_missing(trail.shift()) | source.shift().is_null()
        kept = source.is_not_null() & target.is_not_null() & ((source != target) | self.self_transitions)
        kept = kept.fill_null(False)
        so_far = kept.cum_sum()
        step = so_far - ((so_far - kept.cast(pl.UInt32)) * opens.cast(pl.UInt32)).cum_max()
        if past.steps:
            step = step + (opens.cum_sum() == 1).cast(pl.Int64) * past.steps
        return step, source.set(~kept, None), opens

    def _previous(self, frame: pl.DataFrame) -> pl.Series:
        step, source, _ = self._steps(frame, past := self._past(frame))
        previous = source.forward_fill().shift()
        return (previous if past.previous is None else previous.fill_null(past.previous)).set(step <= 1, None)

    def _slice(self, share: Observation) -> _Slice:
        frame = pl.DataFrame({name: share.whole.column(name) for name in (SOURCE, TARGET, TRAIL)})
        step, source, opens = self._steps(frame, Past())
        goes_on = len(frame) and (self.recoded is None or self.recoded[frame[SOURCE][-1]] is not None)
        end = Past(step[-1], source.forward_fill()[-1]) if goes_on else None
        trails = frame[TRAIL][-1] if len(frame) else 0
        assert share.seams.number is not None
        return _Slice(
            share.seams.number, share.seams.before, OpenTrails.of(share), trails, opens.sum() == 1, end
        )


def _handed_on(slices: list[_Slice]) -> dict[int | None, Past]:
    pasts: dict[int | None, Past] = {None: Past()}
    past, is_open = Past(), False
    for each in slices:
        if not each.follows:
            past = Past()
        elif is_open and not each.open_trails.first:
            past = Past(trails=past.trails + 1)
        pasts[each.number], is_open = past, each.open_trails.last > 0
        steps, previous, _ = each.end if each.end and is_open else Past()
        if each.end and is_open and each.is_one_run:
            steps, previous = steps + past.steps, previous if steps else past.previous
        past = Past(steps, previous, past.trails + each.trails - is_open)
    return pasts
