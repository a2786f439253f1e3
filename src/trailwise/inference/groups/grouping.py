"""From a grouped hypothesis and its labels to the model whose evidence is taken."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs import Belief, mix
from trailwise.engines.sorting import sorting_order
from trailwise.inference.dirichlet.chains import Chain
from trailwise.inference.dirichlet.models import Certain
from trailwise.inference.dirichlet.priors import Priors
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.groups.membership import Labels, label_columns, label_names, require_nameable
from trailwise.inference.uncertain.entries import Entries
from trailwise.inference.uncertain.exact import LARGEST_ROW
from trailwise.inference.uncertain.model import Uncertain
from trailwise.inference.uncertain.sampled import Work


class _Counts(NamedTuple):
    """The transitions by group, whatever the beliefs."""

    chains: dict[int, Chain]
    """Of the certain ones."""
    uncertain: tuple[Floats, Entries] | None = None
    """`known` and `entries` of `Uncertain`."""


@dataclass(frozen=True)
class Grouping:
    """A grouped hypothesis on some trails. `tallied` has its label columns, summed or not."""

    hypothesis: Mixed | Split
    priors: Priors
    tallied: pl.DataFrame
    seed: int
    shared_confusion: Floats | None = None
    """`confusion`, of all the transitions, where these are only a block of them."""
    shared_work: Work | None = None
    """Likewise, what there is to sample."""
    earlier: "Grouping | None" = None
    """The same groups under other beliefs. Its counts serve again, for as long as `tallied` is its own."""

    @classmethod
    def of(cls, hypothesis: Mixed | Split, priors: Priors, seed: int) -> "Grouping":
        trails, groups = priors.trails, hypothesis.groups if isinstance(hypothesis, Mixed) else ()
        # Probabilities are rarely equal. Summing equal rows would take longer than the exact evidence does.
        is_varied = len(groups) == 2 and isinstance(groups[0].probability, str | pl.Expr)
        read = trails.collect if is_varied and trails.summary.transitions <= LARGEST_ROW else trails.tally
        tallied = read(label_columns(hypothesis, trails))
        if isinstance(hypothesis, Split):
            require_nameable(tallied["label"], hypothesis.by)
        return cls(hypothesis, priors, tallied, seed)

    @cached_property
    def model(self) -> Certain | Uncertain:
        hypothesis, earlier = self.hypothesis, self.earlier
        beliefs = [hypothesis.belief] if isinstance(hypothesis, Split) else self.beliefs(hypothesis)
        priors = tuple(map(self.priors.of, beliefs))
        chains, uncertain = (earlier if earlier and earlier.tallied is self.tallied else self)._by_group
        certain = Certain(
            self.priors.observed, tuple(replace(each, prior=priors[g]) for g, each in chains.items())
        )
        return Uncertain(certain, priors, *uncertain, self.seed, self.shared_work) if uncertain else certain

    def evidence(self, kappas: Floats) -> tuple[Floats, Floats]:
        return self.model.evidence(kappas)

    def sizes(self) -> pl.DataFrame:
        """group, belief, transitions: how many each group has, or can expect before the targets are seen."""
        return named_sizes(self.hypothesis, self.label_sizes())

    def label_sizes(self) -> pl.DataFrame:
        """label, count: for each value of a split, or each group's place. These add up over blocks."""
        if isinstance(self.hypothesis, Split):
            return self.tallied.group_by("label").agg(pl.col("count").sum())
        expected = [float(np.sum(self.counts * group)) for group in self.gamma.T]
        return pl.DataFrame({"count": expected}).with_row_index("label")

    def posterior(self, kappa: float) -> pl.DataFrame:
        """Per row of `Trails.transitions`: the likeliest group and, for `mixed`, the probabilities."""
        trails = self.priors.trails
        rows = trails.collect(label_columns(self.hypothesis, trails)).drop("count")
        if isinstance(self.hypothesis, Split):
            return rows.select(group="label")
        gamma, names = self.updated(kappa), self.hypothesis.names
        numbered = self.tallied.drop("count").with_row_index("entry").unique(rows.columns, keep="first")
        gamma = gamma[rows.join(numbered, on=rows.columns, nulls_equal=True, maintain_order="left")["entry"]]
        likeliest = pl.Series("group", names).gather(gamma.argmax(axis=1))
        return pl.DataFrame(
            [likeliest, *(pl.Series(f"p_{name}", gamma[:, g]) for g, name in enumerate(names))]
        )

    def updated(self, kappa: float) -> Floats:
        """`gamma`, given the targets."""
        gamma = self.gamma.copy()
        if isinstance(self.model, Uncertain):
            self.model.update(gamma, kappa)
        return gamma

    @cached_property
    def gamma(self) -> Floats:
        """Rows of `tallied` by groups, before the targets are seen. Only for `mixed`."""
        assert isinstance(self.hypothesis, Mixed)
        return Labels(self.hypothesis, self.priors.trails, self.tallied).probabilities()

    @cached_property
    def counts(self) -> Floats:
        return self.tallied["count"].to_numpy().astype(np.float64)

    @property
    def confusion(self) -> Floats:
        """Groups by groups: how many transitions may be in the one as well as in the other."""
        confusion: Floats = np.einsum("t,tg,th->gh", self.counts, self.gamma, self.gamma)
        return confusion

    def beliefs(self, hypothesis: Mixed) -> list[Belief]:
        beliefs = [group.belief for group in hypothesis.groups]
        if not hypothesis.blend:
            return beliefs
        confusion = self.confusion if self.shared_confusion is None else self.shared_confusion
        return [
            mix(*beliefs, weights=(shares / shares.sum()).tolist()) if np.count_nonzero(shares) > 1 else own
            for own, shares in zip(beliefs, confusion, strict=True)
        ]

    @cached_property
    def _by_group(self) -> _Counts:
        observed, counts, tallied = self.priors.observed, self.counts, self.tallied
        cells = observed.place_of(tallied["source_index"].to_numpy(), tallied["target_index"].to_numpy())
        if isinstance(self.hypothesis, Split):
            labels = tallied["label"].rank("dense").fill_null(0).to_numpy()
            return _Counts(
                {0: Chain.part(observed, self.priors.of(self.hypothesis.belief), labels, cells, counts)}
            )
        gamma, priors = self.gamma, list(map(self.priors.of, self.beliefs(self.hypothesis)))
        is_sure = (gamma > 0).sum(axis=1, dtype=np.int8) == 1
        chains = {
            g: Chain.part(observed, prior, np.zeros(len(own), np.int64), cells[own], counts[own])
            for g, prior in enumerate(priors)
            if len(own := np.flatnonzero(is_sure & (gamma[:, g] > 0)))
        }
        if is_sure.all():
            return _Counts(chains)
        known = np.zeros((len(observed.counts), len(priors)))
        for g, chain in chains.items():
            known[:, g] = chain.per_cell(chain.counts)
        order = sorting_order(cells, len(observed.counts))
        order = order[~is_sure[order]] if chains else order
        sorted_gamma = np.column_stack([group[order] for group in gamma.T])
        return _Counts(chains, (known, Entries(observed, order, cells[order], counts[order], sorted_gamma)))


def named_sizes(hypothesis: Mixed | Split, sizes: pl.DataFrame) -> pl.DataFrame:
    """`Grouping.sizes`, from the `label_sizes` of all blocks."""
    sizes = sizes.group_by("label").agg(pl.col("count").sum().cast(pl.Float64)).sort("label", nulls_last=True)
    if isinstance(hypothesis, Split):
        names, beliefs = label_names(sizes["label"]), [repr(hypothesis.belief)] * len(sizes)
    else:
        names, beliefs = pl.Series(hypothesis.names), [repr(group.belief) for group in hypothesis.groups]
    return pl.DataFrame({"group": names, "belief": beliefs, "transitions": sizes["count"]})
