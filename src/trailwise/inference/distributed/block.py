"""One block of a comparison, on an executor. It answers with numbers that add up over the blocks."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from trailwise.arrays import Flags, Floats, Indices
from trailwise.beliefs import Belief
from trailwise.beliefs.copies import Likeness, likeness
from trailwise.beliefs.tables import files_read
from trailwise.engines.spark import Shared
from trailwise.inference.backends import model_of
from trailwise.inference.dirichlet.cells import Observed
from trailwise.inference.dirichlet.models import Certain, Model
from trailwise.inference.dirichlet.priors import Prior, Priors, Proportional
from trailwise.inference.distributed.dealing import opened
from trailwise.inference.distributed.hubs import Pieced, Pieces, hub_entries, row_totals
from trailwise.inference.distributed.outline import Cells, Outline
from trailwise.inference.fitting.family import Family, beliefs_of
from trailwise.inference.groups.definitions import Mixed
from trailwise.inference.groups.grouping import Grouping
from trailwise.inference.groups.tables import shifts
from trailwise.inference.hypotheses import Hypothesis, about
from trailwise.inference.uncertain.model import Uncertain
from trailwise.inference.uncertain.sampled import Work
from trailwise.inference.unsummed import Differences, differences, surprises

# From a block's tally, those of the grouped hypotheses, as `Grouping` takes them.
Tallies = Callable[[pl.DataFrame], dict[str, pl.DataFrame]]

_KEPT_CELLS = 1 << 21


@dataclass(frozen=True)
class Setup:
    """What is the same for all blocks."""

    hypotheses: Mapping[str, Hypothesis]
    suspects: Sequence[Belief]
    """Beliefs that may be copies of the counts."""
    tallies: Tallies
    tables: Sequence[int]
    hubs: Indices
    files: dict[Hashable, Any]
    elicitation: str
    seed: int

    def fixed_beliefs(self) -> dict[Belief, str]:
        """Those without parameters, each with the first hypothesis that has it."""
        found: dict[Belief, str] = {}
        for name, hypothesis in self.hypotheses.items():
            for belief in beliefs_of(hypothesis):
                if not belief.parameters:
                    found.setdefault(belief, name)
        return found

    def is_hub(self, n: int) -> Flags:
        flags = np.zeros(n, np.bool_)
        flags[self.hubs] = True
        return flags


class Packed(NamedTuple):
    observed: Observed
    priors: list[Prior]
    tallies: dict[str, pl.DataFrame]
    tables: Mapping[int, Cells]
    likenesses: list[Likeness | None]


def pack(outline: Shared[Outline], shared: Shared[Setup], rows: pl.DataFrame) -> Packed | None:
    """All that depends on neither kappa nor a parameter."""
    setup = shared.value
    if (block := opened(rows, outline.value, setup.tables)) is None:
        return None
    tally, own = block
    observed, known = Observed.of(own.counts()), []
    priors, is_hub = Priors(own.trails, observed, setup.elicitation), setup.is_hub(observed.n)
    with files_read(setup.files):
        for belief, name in setup.fixed_beliefs().items():
            with about(name):
                known.append(priors.of(belief))
        likenesses = [likeness(each, own.trails, is_hub) for each in setup.suspects]
    binds_again = any(each.parameters or is_blended(each) for each in setup.hypotheses.values())
    return Packed(observed, known, setup.tallies(tally), own.tables if binds_again else {}, likenesses)


def is_blended(hypothesis: Hypothesis) -> bool:
    return isinstance(hypothesis, Mixed) and hypothesis.blend


class Whole(NamedTuple):
    """What a hypothesis on one block must know of all blocks."""

    hub_totals: pl.DataFrame | None = None
    confusion: Floats | None = None
    work: Work | None = None
    """None where all groups are certain."""


class Survey(NamedTuple):
    whole: Whole
    sizes: pl.DataFrame | None = None
    """`Grouping.label_sizes`."""


@dataclass(frozen=True)
class Point:
    """A hypothesis at some values of its parameters."""

    name: str
    values: tuple[float, ...]
    sample: tuple[int, ...] | None = None
    """If given, only these source states count."""
    whole: Whole = field(default=Whole(), compare=False)


class ExecutorBlock:
    def __init__(self, outline: Shared[Outline], shared: Shared[Setup], packed: Packed) -> None:
        self.setup, self.packed, self.observed = shared.value, packed, packed.observed
        priors = Priors(
            replace(outline.value, tables=packed.tables).trails, self.observed, self.setup.elicitation
        )
        self._priors = priors.knowing(dict(zip(self.setup.fixed_beliefs(), packed.priors, strict=True)))
        self._is_hub = self.setup.is_hub(self.observed.n)
        self._families: dict[Hashable, Family | None] = {}
        self._pieces: dict[Hashable, Pieces] = {}
        kept = len(self.setup.hypotheses) + _KEPT_CELLS // (len(self.observed.counts) + 10_000)
        self._model = lru_cache(maxsize=kept)(self._make_model)

    def answers(self, questions: Sequence[tuple[Callable[..., Any], tuple[Any, ...]]]) -> list[Any]:
        """Each question is one of the methods below, with its arguments."""
        with files_read(self.setup.files):
            return [method(self, *arguments) for method, arguments in questions]

    def likenesses(self) -> list[Likeness | None]:
        return self.packed.likenesses

    def widths(self) -> pl.DataFrame:
        """Each source's number of cells."""
        return pl.DataFrame({"state": self.observed.states, "cells": np.diff(self.observed.ends)})

    def survey(self, point: Point) -> Survey:
        """This block's part of the `Whole`."""
        with about(point.name):
            made = self._made(point)
            assert made is not None
            totals = row_totals(hub_entries(made, self._is_hub)) if len(self.setup.hubs) else None
            if isinstance(made, Certain):
                return Survey(Whole(totals))
            confusion = made.confusion if is_blended(made.hypothesis) else None
            work = made.model.work if isinstance(made.model, Uncertain) else None
            return Survey(Whole(totals, confusion, work), made.label_sizes())

    def evidence(self, point: Point, kappas: Floats) -> Floats:
        """The log evidence and its variance."""
        with about(point.name):
            if (model := self._model(point)) is None:
                return np.zeros((2, len(kappas)))
            values, errors = model.evidence(kappas)
            return np.array([values, errors**2])

    def differences(self, points: tuple[Point, Point], kappas: tuple[float, float], top: int) -> Differences:
        first, second = (cast(Model, self._model(point)) for point in points)
        return differences(self.observed, (first, second), kappas, top)

    def surprises(self, point: Point, kappa: float, top: int) -> pl.DataFrame:
        return surprises(self.observed, cast(Model, self._model(point)), kappa, top)

    def shifts(self, point: Point, kappa: float) -> Floats:
        return shifts(cast(Grouping, self._made(point)), kappa)

    def _make_model(self, point: Point) -> Model | None:
        if (made := self._made(point)) is None:
            return None
        model = model_of(made)
        if point.whole.hub_totals is None:
            return model
        assert isinstance(model, Certain)
        if (key := (point.name, point.sample)) not in self._pieces:
            self._pieces[key] = Pieces.of(
                model.observed, hub_entries(made, self._is_hub), point.whole.hub_totals
            )
        priors = (
            [model.chains[0].prior]
            if isinstance(made, Certain)
            else map(made.priors.of, beliefs_of(made.hypothesis))
        )
        return Pieced(model, cast(list[Proportional], list(priors)), self._pieces[key])

    def _made(self, point: Point) -> Certain | Grouping | None:
        if (family := self._family(point.name, point.sample)) is None:
            return None
        made = family.at(dict(zip(family.hypothesis.parameters, point.values, strict=True)))
        if isinstance(made, Certain):
            return made
        return replace(made, shared_confusion=point.whole.confusion, shared_work=point.whole.work)

    def _family(self, name: str, sample: tuple[int, ...] | None) -> Family | None:
        """None if the block has none of the sample's states."""
        if (name, sample) in self._families:
            return self._families[name, sample]
        family: Family | None
        if sample is None:
            family = Family(
                self.setup.hypotheses[name], self._priors, self.packed.tallies.get(name), self.setup.seed
            )
            if family.hypothesis.parameters:
                family.check()
        else:
            chosen, whole = np.isin(self.observed.states, sample), self._family(name, None)
            family = whole.on_rows(chosen) if whole and chosen.any() else None
        self._families[name, sample] = family
        return family
