"""Hypotheses whose blocks are on the executors, as the driver sees them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs import Belief
from trailwise.engines.spark import Pool, Resident
from trailwise.inference.backends import Settings
from trailwise.inference.distributed.block import (
    ExecutorBlock,
    Point,
    Setup,
    Survey,
    Tallies,
    Whole,
    is_blended,
    pack,
)
from trailwise.inference.distributed.dealing import Dealing
from trailwise.inference.distributed.hubs import row_totals
from trailwise.inference.distributed.inputs import SparkInputs
from trailwise.inference.fitting.binding import Values
from trailwise.inference.fitting.family import fits_a_probability, sampled_rows
from trailwise.inference.fitting.space import Space
from trailwise.inference.hypotheses import Hypothesis
from trailwise.inference.uncertain.sampled import Work


class RemoteBlocks:
    """Portable hypotheses on the blocks of one dealing. Tasks that run `together` share their jobs."""

    def __init__(
        self,
        inputs: SparkInputs,
        dealt: tuple[Dealing, list[int]],
        hypotheses: Mapping[str, Hypothesis],
        tallies: Tallies,
        settings: Settings,
        suspects: Sequence[Belief] = (),
    ) -> None:
        (dealing, tables), self.hypotheses, self.settings = dealt, hypotheses, settings
        self.cells, self.has_hubs = inputs.trails.summary.cells, len(dealing.hubs) > 0
        hubs = dealing.hubs["source_index"].to_numpy()
        setup = Setup(
            hypotheses, suspects, tallies, tables, hubs, inputs.files, settings.elicitation, settings.seed
        )
        shared = inputs.shared_outline, inputs.share(setup)
        self.blocks = Resident(dealing.dealt(), partial(pack, *shared), partial(ExecutorBlock, *shared))
        self._pool = Pool(self._answers)
        self.together = self._pool.together

    def ask(self, method: Callable[..., Any], *arguments: Any) -> Sequence[Any]:
        """What this method of `ExecutorBlock` gives in each block."""
        return self._pool.ask((method, arguments))  # type: ignore[no-any-return]

    def _answers(self, questions: list[Any]) -> list[Any]:
        return list(zip(*self.blocks.ask(methodcaller("answers", questions), "Evidence"), strict=True))


class RemoteFamily:
    """A `Family` on remote blocks. `hypothesis` is the user's, with the parameters of the portable one."""

    def __init__(
        self, remote: RemoteBlocks, name: str, hypothesis: Hypothesis, sample: tuple[int, ...] | None = None
    ) -> None:
        self.remote, self.name, self.hypothesis, self._sample = remote, name, hypothesis, sample
        self.space, self.cells, self.together = Space(hypothesis.parameters), remote.cells, remote.together
        _, self.elicitation, self.seed = remote.settings
        self._survey: Survey | None = None

    def at(self, values: Values) -> "RemoteModel":
        return RemoteModel(self, values)

    def sample(self) -> "RemoteFamily | None":
        if not isinstance(self.hypothesis, Belief):
            return None
        widths = pl.concat(self.remote.ask(ExecutorBlock.widths)).group_by("state").sum().sort("state")
        if (chosen := sampled_rows(widths["cells"].to_numpy())) is None:
            return None
        few = RemoteFamily(self.remote, self.name, self.hypothesis, tuple(widths["state"].filter(chosen)))
        few._survey = self.survey()
        return few

    def point(self, values: Values) -> Point:
        return Point(self.name, tuple(values[each] for each in self.hypothesis.parameters), self._sample)

    def survey(self, values: Values | None = None) -> Survey:
        """Of all blocks together. Only a fitted probability makes it depend on the values."""
        hypothesis = self.hypothesis
        if values and fits_a_probability(hypothesis):
            return _merged(self.remote.ask(ExecutorBlock.survey, self.point(values)))
        if isinstance(hypothesis, Belief) and not self.remote.has_hubs:
            return Survey(Whole())
        self._survey = self._survey or _merged(
            self.remote.ask(ExecutorBlock.survey, self.point(self.space.middle))
        )
        return self._survey


class RemoteModel:
    def __init__(self, family: RemoteFamily, values: Values) -> None:
        self.family, self.values = family, values
        survey = family.survey(values if is_blended(family.hypothesis) else None)
        self.point = replace(family.point(values), whole=survey.whole)

    def evidence(self, kappas: Floats) -> tuple[Floats, Floats]:
        values, variances = np.sum(self.family.remote.ask(ExecutorBlock.evidence, self.point, kappas), axis=0)
        return values, np.sqrt(variances)


def _merged(surveys: Sequence[Survey]) -> Survey:
    totals, confusions, works, sizes = (
        [each for each in given if each is not None]
        for given in zip(*((*each.whole, each.sizes) for each in surveys), strict=True)
    )
    whole = Whole(
        row_totals(pl.concat(totals)) if totals else None,
        np.sum(confusions, axis=0) if confusions else None,
        Work(*map(sum, zip(*works, strict=True))) if works else None,
    )
    return Survey(whole, pl.concat(sizes) if sizes else None)
