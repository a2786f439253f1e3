"""A lazy plan: an origin, then steps that define columns or keep rows.

Each step says which columns it needs, so a result reads and makes no others.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

import polars as pl

from trailwise.engines.threads import even_blocks, run_blocks
from trailwise.errors import LimitError
from trailwise.tables.faults import explained
from trailwise.trails.chains import Chain
from trailwise.trails.origin import EVENT, SOURCE, USER, Observation, Origin

Result = TypeVar("Result")
LeftOut = dict[str, int]


class Horizon(IntEnum):
    """What a column knows of the states that a trail visits."""

    NONE = 0
    PAST = 1
    """The source, or states before it."""
    AHEAD = 2
    """The target, or the next event."""


@dataclass(frozen=True)
class Column:
    """How to make one value for each transition from the columns in `needs`."""

    needs: tuple[str, ...]
    make: Callable[[pl.DataFrame], pl.Series]
    horizon: Horizon = Horizon.NONE
    needs_all: str = ""
    """What it is called, if a value can depend on other users' transitions, so that no block can make it."""
    by_user: bool = False
    """Whether a value can depend on the other transitions of its user."""
    prepare: Callable[[], None] | None = None
    """Finds out what `make` must know of a whole dealt log. It stays on the driver."""


@dataclass(frozen=True)
class Define:
    """Add columns, or replace them, all at once."""

    columns: Mapping[str, Column]


@dataclass(frozen=True)
class Keep:
    """Keep the transitions that pass a test. The others are counted under `reason`."""

    test: Column
    reason: str


@dataclass(frozen=True)
class Program:
    """The steps that some wanted columns need. It knows no origin, so it can be sent to an executor."""

    needs: frozenset[str]
    steps: tuple[tuple[Define | Keep, frozenset[str]], ...]
    """Each with the columns that are needed after it."""
    is_weighted: bool
    by_user: bool
    needs_all: str
    name: str

    def apply(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, Counter[str]]:
        """The wanted columns of a block that has those in `needs`, and how much was left out of it."""
        left_out = Counter[str]()
        with explained(f"The transitions of {self.name} cannot be worked out"):
            for step, later in self.steps:
                if isinstance(step, Keep):
                    passed, before = step.test.make(frame), self._total(frame)
                    frame = pl.DataFrame([frame[name] for name in later]).filter(passed)
                    left_out[step.reason] += before - self._total(frame)
                else:
                    made = {name: column.make(frame) for name, column in step.columns.items()}
                    frame = pl.DataFrame(
                        {name: made[name] if name in made else frame[name] for name in later}
                    )
        return frame, left_out

    def on_share(self, share: Observation) -> tuple[pl.DataFrame, Counter[str]]:
        """`apply`, for a share of a dealt log."""
        frame, own = self.apply(pl.DataFrame({name: share.whole.column(name) for name in self.needs}))
        left_out = Counter(share.left_out)
        left_out.update(own)
        return frame, left_out

    def _total(self, frame: pl.DataFrame) -> int:
        return int(frame["count"].sum()) if self.is_weighted else len(frame)


class OpenTrails(NamedTuple):
    """The numbers of the trails that run into a slice of a busy user's events, and out of it, or 0."""

    first: int = 0
    last: int = 0

    @classmethod
    def of(cls, share: Observation) -> "OpenTrails":
        if (
            share.seams.number is None
            or not isinstance(share.chain, Chain)
            or len(linked := share.chain.linked) < 2
        ):
            return cls()
        trails = int(linked[0]) + int((linked[1:] & ~linked[:-1]).sum())
        return cls(int(share.seams.before and linked[0]), trails if share.seams.after and linked[-2] else 0)


@dataclass(frozen=True)
class Run(Generic[Result]):
    """What a task gave for each block, and what there is to say about the input."""

    results: list[Result]
    left_out: LeftOut
    ties: tuple[int, int] | None
    open_trails: list[OpenTrails]
    is_dealt: bool


@dataclass(frozen=True, eq=False)
class Plan:
    """The way from an input to its transitions. Plans that grow from one origin share its reading."""

    origin: Origin
    horizons: Mapping[str, Horizon]
    """Every column that a user can name."""
    shown: tuple[str, ...]
    """Those that `.transitions` holds."""
    steps: tuple[Define | Keep, ...] = ()

    def define(self, columns: Mapping[str, Column], *, show: bool = False) -> "Plan":
        """This plan with further columns."""
        named = {name: column.horizon for name, column in columns.items() if not name.startswith("\0")}
        shown = tuple(dict.fromkeys([*self.shown, *named])) if show else self.shown
        return Plan(self.origin, {**self.horizons, **named}, shown, (*self.steps, Define(columns)))

    def keep(self, test: Column, reason: str) -> "Plan":
        """This plan with fewer transitions. A test that is null fails."""
        return replace(self, steps=(*self.steps, Keep(test, reason)))

    @property
    def keeps_some(self) -> bool:
        """Whether a step may leave transitions out."""
        return any(isinstance(step, Keep) for step in self.steps)

    def compacted(self, wanted: Collection[str]) -> "Plan":
        """This plan for a sum over those columns. Equal trails are one, unless something tells them apart."""
        if self.origin.compact is None:
            return self
        program = self.program(wanted)
        is_blind = not program.needs_all and program.needs.isdisjoint((USER, EVENT, "user", "trail", "count"))
        return replace(self, origin=self.origin.compact) if is_blind else self

    def run(
        self, wanted: Collection[str], task: Callable[[pl.DataFrame], Result], *, by_user: bool = False
    ) -> Run[Result]:
        """A task's result for the wanted columns of each block. Busy users span blocks, unless `by_user`."""
        program = self.program(wanted, by_user=by_user)
        if self.origin.dealt and not program.needs_all:
            return self._run_shares(program, task)
        observed = self.origin.observed
        self.origin.load(program.needs)
        blocks = [observed.whole] if program.needs_all else observed.blocks

        def run_block(at: int, _: int) -> tuple[Result, Counter[str]]:
            frame, left_out = program.apply(self.origin.frame(program.needs, blocks[at]))
            return task(frame), left_out

        with explained(f"The transitions of {self.origin.name} cannot be worked out"):
            done = run_blocks(run_block, even_blocks(len(blocks), 1), "Working through the transitions")
        left_out = _summed([observed.left_out, *(own for _, own in done)])
        return Run([result for result, _ in done], left_out, observed.ties, [OpenTrails()] * len(done), False)

    def _run_shares(self, program: Program, task: Callable[[pl.DataFrame], Result]) -> Run[Result]:
        dealt = self.origin.dealt
        assert dealt is not None

        def run_share(share: Observation) -> tuple[Result, Counter[str], tuple[int, int] | None, OpenTrails]:
            frame, left_out = program.on_share(share)
            return task(frame), left_out, share.ties, OpenTrails.of(share)

        done = dealt.run(program.needs, run_share, by_user=program.by_user)
        ties = dealt.checked_ties([each[2] for each in done])
        left_out = _summed([dealt.left_out, *(each[1] for each in done)])
        return Run([each[0] for each in done], left_out, ties, [each[3] for each in done], True)

    def program(self, wanted: Collection[str], *, by_user: bool = False) -> Program:
        """The steps that those columns need, ready to run."""
        needs = frozenset({SOURCE, *wanted, *(["count"] if self.origin.is_weighted else [])})
        steps: list[tuple[Define | Keep, frozenset[str]]] = []
        used: list[Column] = []
        for step in reversed(self.steps):
            if isinstance(step, Keep):
                kept, made = needs, [step.test]
                steps.append((Keep(replace(step.test, prepare=None), step.reason), needs))
            else:
                columns = {name: step.columns[name] for name in sorted(needs.intersection(step.columns))}
                kept, made = needs.difference(columns), list(columns.values())
                if columns:
                    steps.append((Define({k: replace(v, prepare=None) for k, v in columns.items()}), needs))
            needs = kept.union(*(column.needs for column in made))
            used += made
        needs_all = next((column.needs_all for column in used if column.needs_all), "")
        if needs_all and self.origin.dealt and (why := self.origin.dealt.why_not_held()):
            raise LimitError(
                f"{needs_all} looks across the transitions of all users, {why}. For an aggregate of each "
                "user's, use with_user_columns. Work out any other in the table, or on "
                "trails.sample(1_000_000)."
            )
        for column in reversed(used):
            if column.prepare:
                column.prepare()
        by_user = by_user or any(column.by_user for column in used)
        return Program(
            needs, tuple(steps[::-1]), self.origin.is_weighted, by_user, needs_all, self.origin.name
        )


def _summed(counts: list[Mapping[str, int]]) -> LeftOut:
    left_out = Counter[str]()
    for each in counts:
        left_out.update(each)
    return dict(+left_out)
