"""Drawing targets from a belief's rows, by the cheapest way that its shape allows."""

from functools import cached_property, reduce

import numpy as np

from trailwise.arrays import Floats, Indices, run_ends, runs
from trailwise.beliefs import Belief, States
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.combined import factors_of, multiplied
from trailwise.beliefs.shapes.rank_one import RankOne, RowFactor
from trailwise.beliefs.shapes.shape import Shape
from trailwise.beliefs.shapes.streaming import stream
from trailwise.beliefs.shapes.sums import as_products, log_sums
from trailwise.trails import Trails

NOWHERE = -1
_TRIES = 8


class Targets:
    """A belief is a sum of products. A draw picks one of those by its share of the row, and then a target."""

    def __init__(self, belief: Belief, trails: Trails) -> None:
        self.weights, self.states = belief.bind(trails), States(trails, belief)
        self.shape = self.weights.shape_for(np.empty(0, np.int64))
        terms = as_products(self.shape) or []
        self.terms = [_Term(self.states, multiplied(term)) for term in terms]
        if not any(term.is_separable for term in self.terms):
            self.terms = [_Term(self.states, self.shape)]

    @cached_property
    def pairs(self) -> int:
        """How many pairs it takes to draw from every state."""
        rows = np.arange(len(self.states))
        return sum(
            len(rows) if each.is_separable else int(each.shape.widths(rows).sum()) for each in self.terms
        )

    def draw(self, rows: Indices, sizes: Indices, rng: np.random.Generator) -> Indices:
        """So many targets for each of these rows, which ascend. A row without weight gives NOWHERE."""
        self.weights.shape_for(rows)
        sources = np.repeat(rows, sizes)
        if len(self.terms) == 1:
            return self.terms[0].draw(sources, rng)
        logs = np.column_stack([log_sums(self.states, term.shape, rows) for term in self.terms])
        ends = np.arange(len(rows) + 1) * len(self.terms)
        chosen = _Lottery(logs.ravel(), ends).draw(
            np.repeat(np.arange(len(rows)), sizes), rng.random(len(sources))
        )
        targets = np.full(len(sources), NOWHERE)
        for k, term in enumerate(self.terms):
            if len(own := np.flatnonzero((chosen != NOWHERE) & (chosen % len(self.terms) == k))):
                targets[own] = term.draw(sources[own], rng)
        return targets


class _Lottery:
    """Runs of entries, from each of which one is drawn in proportion to exp(logs)."""

    def __init__(self, logs: Floats, ends: Indices) -> None:
        tops = np.maximum(np.maximum.reduceat(logs, ends[:-1]), -1e308)
        weights = np.exp(logs - np.repeat(tops, np.diff(ends)))
        self.entries = np.flatnonzero(weights)
        self.running = np.append(0, np.cumsum(weights[self.entries]))
        self.ends = np.searchsorted(self.entries, ends)

    def draw(self, which: Indices, uniforms: Floats) -> Indices:
        first, last = self.ends[which], self.ends[which + 1]
        aims = self.running[first] + uniforms * (self.running[last] - self.running[first])
        places = np.minimum(np.searchsorted(self.running, aims, "right") - 1, last - 1)
        return np.where(last > first, np.append(self.entries, NOWHERE)[places], NOWHERE)


class _Term:
    def __init__(self, states: States, shape: Shape) -> None:
        self.states, self.shape = states, shape
        self.factors = factors_of(shape)
        self.is_separable = all(isinstance(each, RowFactor | RankOne | Blocks) for each in self.factors)

    def draw(self, sources: Indices, rng: np.random.Generator) -> Indices:
        targets, left = np.full(len(sources), NOWHERE), np.arange(len(sources))
        if self.is_separable:
            blocks, lottery = self._by_block
            for factor in self.factors:
                if isinstance(factor, RowFactor):
                    left = left[factor.log_at(sources[left], sources[left]) > -np.inf]
            # A state that outweighs its whole block keeps drawing itself, and is left to the list of pairs.
            for _ in range(_TRIES):
                places = lottery.draw(blocks.labels[sources[left]], rng.random(len(left)))
                targets[left] = np.where(places == NOWHERE, NOWHERE, blocks.order[places])
                left = left[(targets[left] == sources[left]) & (not self.states.self_transitions)]
        if len(left):
            targets[left] = self._from_pairs(sources[left], rng.random(len(left)))
        return targets

    @cached_property
    def _by_block(self) -> tuple[Blocks, _Lottery]:
        n = len(self.states)
        own = (each for each in self.factors if isinstance(each, Blocks))
        blocks = reduce(Blocks.intersection, own, Blocks(np.zeros(n, np.int64)))
        logs = sum((each.logs for each in self.factors if isinstance(each, RankOne)), np.zeros(n))
        return blocks, _Lottery(logs[blocks.order], blocks.ends)

    def _from_pairs(self, wanted: Indices, uniforms: Floats) -> Indices:
        drawn = np.full(len(wanted), NOWHERE)

        def visit(sources: Indices, targets: Indices) -> None:
            if not len(sources):
                return
            starts = run_ends(sources)[:-1]
            first, last = (np.searchsorted(wanted, sources[starts], side) for side in ("left", "right"))
            lottery = _Lottery(self.shape.log_at(sources, targets), np.append(starts, len(sources)))
            own = runs(first, last - first)
            places = lottery.draw(np.repeat(np.arange(len(starts)), last - first), uniforms[own])
            drawn[own] = np.where(places == NOWHERE, NOWHERE, targets[places])

        stream(self.states, self.shape, wanted[np.diff(wanted, prepend=-1) > 0], visit)
        return drawn
