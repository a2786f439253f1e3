"""Which hypotheses of a comparison share a dealing, and what that dealing carries for them."""

from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from trailwise.beliefs import Belief
from trailwise.beliefs.catalogue.links import Links
from trailwise.beliefs.catalogue.matrix import Matrix
from trailwise.beliefs.catalogue.observed import Observed
from trailwise.beliefs.copies import is_copy
from trailwise.beliefs.parameters import nested
from trailwise.inference.backends import Settings
from trailwise.inference.distributed.block import ExecutorBlock
from trailwise.inference.distributed.dealing import CELL, Dealing
from trailwise.inference.distributed.inputs import SparkInputs
from trailwise.inference.distributed.remote import RemoteBlocks
from trailwise.inference.fitting.family import beliefs_of
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.groups.membership import label_columns, require_nameable
from trailwise.inference.hypotheses import Hypothesis, about


class Layout:
    def __init__(self, inputs: SparkInputs, hypotheses: Mapping[str, Hypothesis], settings: Settings) -> None:
        self._inputs, self._hypotheses, self._settings = inputs, hypotheses, settings
        self.portable: dict[str, Hypothesis] = {}
        self._labels: dict[str, dict[str, pl.Expr]] = {}
        for name, hypothesis in hypotheses.items():
            with about(name):
                if not isinstance(hypothesis, Belief):
                    self._labels[name] = label_columns(hypothesis, inputs.trails)
                self.portable[name] = inputs.portable(hypothesis)
        parts = (part for each in hypotheses.values() for part in nested(each))
        self.suspects = list(dict.fromkeys(part for part in parts if isinstance(part, Links | Matrix)))
        """The beliefs that may be copies of the counts."""

    def remotes(self) -> list[RemoteBlocks]:
        """One for all. Uncertain groups need each row whole, so they get their own where there are hubs."""
        names = list(self.portable)
        uncertain = [name for name in names if _is_uncertain(self.portable[name])]
        dealt = self._dealt(names, with_suspects=True)
        if not (uncertain and len(dealt[0].hubs)):
            return [self._remote(names, dealt, with_suspects=True)]
        certain = [name for name in names if name not in uncertain]
        return [self.remote(certain, with_suspects=True), self.remote(uncertain)]

    def remote(self, names: Sequence[str], *, with_suspects: bool = False) -> RemoteBlocks:
        return self._remote(names, self._dealt(names, with_suspects), with_suspects)

    def made_from(self, remote: RemoteBlocks | None) -> set[str]:
        """`is_made_from`, for each hypothesis. Those blocks have the suspects, if there are any."""
        blocks = zip(*remote.ask(ExecutorBlock.likenesses), strict=True) if remote and self.suspects else ()
        copies = {belief for belief, each in zip(self.suspects, blocks, strict=True) if is_copy(each)}

        def has_seen(part: object) -> bool:
            if isinstance(part, Observed):
                return part.is_made_from(self._inputs.trails)
            return isinstance(part, Belief) and part in copies

        return {name for name, each in self._hypotheses.items() if any(map(has_seen, nested(each)))}

    def _columns(self, names: Sequence[str]) -> tuple[dict[str, pl.Expr], dict[str, dict[str, str]]]:
        """The columns of one tally that serves all, and for each grouped hypothesis where its own are."""
        columns: dict[str, pl.Expr] = {}

        def place(wanted: pl.Expr) -> str:
            name = next(
                (name for name, each in columns.items() if each.meta.eq(wanted)), f"label_{len(columns)}"
            )
            columns[name] = wanted
            return name

        grouped = (name for name in names if name in self._labels)
        return columns, {
            name: {own: place(each) for own, each in self._labels[name].items()} for name in grouped
        }

    def _suspects(self, wanted: bool) -> list[Belief]:
        return [self._inputs.portable(each) for each in self.suspects if wanted]

    def _dealt(self, names: Sequence[str], with_suspects: bool) -> tuple[Dealing, list[int]]:
        hypotheses = [self.portable[name] for name in names]
        width = sum(len(beliefs_of(each)) + 4 * (not isinstance(each, Belief)) for each in hypotheses)
        return self._inputs.deal(
            self._columns(names)[0], [*hypotheses, *self._suspects(with_suspects)], width
        )

    def _remote(
        self, names: Sequence[str], dealt: tuple[Dealing, list[int]], with_suspects: bool
    ) -> RemoteBlocks:
        hypotheses = {name: self.portable[name] for name in names}
        if any(map(_is_uncertain, hypotheses.values())):
            dealt = dealt[0].whole(self._inputs.outline, "uncertain groups"), dealt[1]
        splits = {name: each.by for name, each in hypotheses.items() if isinstance(each, Split)}
        tallies = partial(_tallies, self._columns(names)[1], splits)
        return RemoteBlocks(
            self._inputs, dealt, hypotheses, tallies, self._settings, self._suspects(with_suspects)
        )


def _is_uncertain(hypothesis: Hypothesis) -> bool:
    return isinstance(hypothesis, Mixed) and any(group.probability is not None for group in hypothesis.groups)


def _tallies(
    columns: dict[str, dict[str, str]], splits: dict[str, str | pl.Expr], tally: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    for name, by in splits.items():
        with about(name):
            require_nameable(tally[columns[name]["label"]], by)
    return {
        name: tally.select(*CELL, "count", **own)
        .group_by(*CELL, *own)
        .agg(pl.col("count").sum())
        .sort(*CELL, *own)
        for name, own in columns.items()
    }
