"""The `Backend` of a comparison on Spark."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NoReturn, cast

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.parameters import with_values
from trailwise.engines.spark import to_polars
from trailwise.errors import InputError, LimitError
from trailwise.inference.backends import Outcome, Settings, judged
from trailwise.inference.distributed.block import ExecutorBlock, Survey
from trailwise.inference.distributed.inputs import SparkInputs
from trailwise.inference.distributed.layout import Layout
from trailwise.inference.distributed.remote import RemoteBlocks, RemoteFamily, RemoteModel
from trailwise.inference.distributed.shuffling import shuffled
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.groups.grouping import named_sizes
from trailwise.inference.groups.membership import label_columns
from trailwise.inference.groups.shuffles import Shuffles
from trailwise.inference.hypotheses import Hypothesis
from trailwise.inference.unsummed import Differences, both_ends
from trailwise.trails import Trails

USUAL_TOP, MOST_TOP = 1_000, 100_000
"""How many cells come to the driver, from each end of a table of cells."""


class SparkBackend:
    def __init__(self, trails: Trails, hypotheses: Mapping[str, Hypothesis], settings: Settings) -> None:
        self.trails, self.settings, self._hypotheses = trails, settings, hypotheses
        self.outcomes: dict[str, Outcome[RemoteModel]] = {}
        self._surveys: dict[str, Survey] = {}
        with SparkInputs(trails) as self._inputs:
            self._layout = layout = Layout(self._inputs, hypotheses, settings)
            remotes = layout.remotes()
            for remote in remotes:
                tasks = [partial(self._judge, remote, name) for name in remote.hypotheses]
                if remote is remotes[0]:
                    tasks += [partial(self._find_flat, remote), partial(self._find_seen, remote)]
                with remote.blocks.cached():
                    remote.together(tasks)
        self.outcomes = {name: self.outcomes[name] for name in hypotheses}

    @staticmethod
    def made_from(trails: Trails, hypotheses: Mapping[str, Hypothesis], settings: Settings) -> set[str]:
        with SparkInputs(trails) as inputs:
            layout = Layout(inputs, hypotheses, settings)
            return layout.made_from(layout.remote([], with_suspects=True) if layout.suspects else None)

    def _judge(self, remote: RemoteBlocks, name: str) -> None:
        family = RemoteFamily(remote, name, self._hypotheses[name])
        self.outcomes[name] = outcome = judged(family, self.settings.kappas)
        self._surveys[name] = family.survey(outcome.model.values)

    def _find_flat(self, remote: RemoteBlocks) -> None:
        uniform = RemoteFamily(remote, "uniform", self._hypotheses["uniform"]).at({})
        self.flat = float(uniform.evidence(np.zeros(1))[0][0])

    def _find_seen(self, remote: RemoteBlocks) -> None:
        self.seen = self._layout.made_from(remote)

    def differences(
        self, names: tuple[str, str], kappas: tuple[float, float], top: int | None
    ) -> Differences:
        top = _checked(top)
        with self._together(names) as (first, second):
            parts = first.family.remote.ask(
                ExecutorBlock.differences, (first.point, second.point), kappas, top
            )
        states = pl.concat(each.states for each in parts).group_by("state").sum().sort("state")
        cells = pl.concat(each.cells for each in parts).sort("source", "target")
        return Differences(states, cells[both_ends(cells["log_bayes_factor"].to_numpy(), top)])

    def surprises(self, name: str, kappa: float, top: int | None) -> pl.DataFrame:
        top, model = _checked(top), self.outcomes[name].model
        cells: pl.DataFrame = pl.concat(
            model.family.remote.ask(ExecutorBlock.surprises, model.point, kappa, top)
        )
        return cells.sort("surprise", "source", "target", descending=[True, False, False]).head(top)

    def sizes(self, name: str) -> pl.DataFrame:
        hypothesis, sizes = self._grouped(name), self._surveys[name].sizes
        assert sizes is not None
        return named_sizes(hypothesis, sizes)

    def is_uncertain(self, name: str) -> bool:
        return self._surveys[name].whole.work is not None

    def users_per_label(self, name: str) -> pl.Series | None:
        hypothesis = self._grouped(name)
        if not isinstance(hypothesis, Split) or self.trails.summary.users is None:
            return None
        tally = self._inputs.tally(label_columns(hypothesis, self.trails) | {"user": pl.col("user")})
        users = tally.select("label", "user").distinct().groupBy("label").count()
        return to_polars(users, "Counting users").sort("label", nulls_last=True)["count"]

    def shifts(self, name: str, kappa: float) -> Floats:
        model = self.outcomes[name].model
        shifts: Floats = np.sum(model.family.remote.ask(ExecutorBlock.shifts, model.point, kappa), axis=0)
        return shifts

    def posterior(self, name: str, kappa: float) -> NoReturn:
        raise InputError(
            "membership lists every transition, and this comparison ran on Spark. group_sizes() has the "
            "totals. For the list, compare on one machine, with a sample of the trails if they are too many."
        )

    def shuffled(self, name: str, count: int) -> Shuffles:
        hypothesis = with_values(self._layout.portable[name], self.outcomes[name].model.values)
        return shuffled(self._inputs, cast(Mixed | Split, hypothesis), self.settings, count)

    def _grouped(self, name: str) -> Mixed | Split:
        return cast(Mixed | Split, with_values(self._hypotheses[name], self.outcomes[name].model.values))

    @contextmanager
    def _together(self, names: Sequence[str]) -> Iterator[list[RemoteModel]]:
        """The models, on the same blocks."""
        models = [self.outcomes[name].model for name in names]
        if len({model.family.remote for model in models}) == 1:
            yield models
            return
        with self._inputs, (remote := self._layout.remote(names)).blocks.cached():
            yield [
                RemoteFamily(remote, name, model.family.hypothesis).at(model.values)
                for name, model in zip(names, models, strict=True)
            ]


def _checked(top: int | None) -> int:
    if top is not None and top > MOST_TOP:
        raise LimitError(f"top is {top:,}, and the limit on Spark is {MOST_TOP:,}. Ask for fewer.")
    return int(top or USUAL_TOP)
