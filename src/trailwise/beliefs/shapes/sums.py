"""Row sums by the cheapest route that a shape allows, and the normalised shapes that rest on them."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from math import prod
from typing import cast

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.combined import Added, Multiplied, Raised, factors_of, multiplied, raised
from trailwise.beliefs.shapes.falling import tree_log_sums
from trailwise.beliefs.shapes.low_rank import LowRank, log_block_sums
from trailwise.beliefs.shapes.products import Products
from trailwise.beliefs.shapes.radius import Radius
from trailwise.beliefs.shapes.rank_one import RankOne, RowFactor
from trailwise.beliefs.shapes.shape import Pairs, Shape, log, log_total
from trailwise.beliefs.shapes.streaming import require_few_pairs, streamed_log_sums
from trailwise.beliefs.shapes.summed import Cofactors, Summed
from trailwise.beliefs.shapes.tile_sums import tiled_log_sums
from trailwise.beliefs.shapes.tiled import Tiled
from trailwise.beliefs.states import States
from trailwise.geo.decay_sums import Decay

# A product of sums is multiplied out up to this many terms, and streamed past that.
MOST_TERMS = 512
# In cells of a tile: the cost of a product of two entries. Sorting an entry costs as much as 20 of those.
ENTRY_COST, _SORTING_COST = 5, 20

Term = list[Shape]


class RowSums(RowFactor):
    """A shape's row sums, each worked out once. As a factor, it is one over the sum, or 0 in an empty row."""

    def __init__(self, states: States, shape: Shape) -> None:
        self.n, self.states, self.shape = shape.n, states, shape
        self.logs = np.full(self.n, np.nan)

    def prepare(self, rows: Indices) -> None:
        """Work out the sums of these rows. Those of any normalised shapes inside must be prepared first."""
        wanted = np.zeros(self.n, bool)
        wanted[rows] = True
        wanted &= np.isnan(self.logs)
        rows = np.flatnonzero(wanted)
        del wanted
        if len(rows):
            self.logs[rows] = log_sums(self.states, self.shape, rows)

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return np.exp(self.log_at(sources, targets))

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        logs = self.logs[sources]
        return np.where(logs == -np.inf, logs, -logs)


@dataclass(eq=False)
class Normalised(Shape):
    """A shape over its row sums."""

    sums: RowSums

    def __post_init__(self) -> None:
        self.whole = multiplied([self.sums.shape, self.sums])
        self.n, self.narrow, self.plain = self.whole.n, self.whole.narrow, self.whole.plain

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return np.exp(self.log_at(sources, targets))

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        # Rounding must not lift a share above one.
        return np.minimum(self.whole.log_at(sources, targets), 0)

    def widths(self, rows: Indices) -> Indices:
        return self.sums.shape.widths(rows)

    def pairs(self, rows: Indices) -> Pairs:
        return self.sums.shape.pairs(rows)


def log_sums(states: States, shape: Shape, rows: Indices) -> Floats:
    """The logarithms of the sums of these rows, which ascend."""
    if isinstance(shape, Normalised):
        return np.where(shape.sums.logs[rows] == -np.inf, -np.inf, 0.0)
    if isinstance(shape, Added):
        return log_total(log_sums(states, part, rows) for part in shape.parts)
    factors = factors_of(shape)
    outside = [factor for factor in factors if isinstance(factor, RowFactor)]
    inside = [factor for factor in factors if not isinstance(factor, RowFactor)]
    if outside:
        targets = shape.n if states.self_transitions else shape.n - 1
        rest = log_sums(states, multiplied(inside), rows) if inside else log(targets)
        return rest + Multiplied(outside).log_at(rows, rows)
    terms = as_products(shape)
    if terms is None or not all(map(_is_quick, terms)):
        terms = [list(factors)]
    return log_total(_term_log_sums(states, term, rows) for term in terms)


def as_products(shape: Shape) -> list[Term] | None:
    """The shape as a sum of products, or None if that takes too many terms."""
    if isinstance(shape, Normalised):
        return as_products(shape.whole)
    if isinstance(shape, Added):
        parts = [as_products(part) for part in shape.parts]
        terms = [term for part in parts for term in part or ()]
        return terms if all(parts) and len(terms) <= MOST_TERMS else None
    if isinstance(shape, Raised) and shape.exponent > 0 and not isinstance(shape, RowFactor):
        return _terms_of_power(shape)
    if not isinstance(shape, Multiplied):
        return [[shape]]
    sums = [as_products(factor) for factor in shape.factors]
    if any(factor.narrow and not isinstance(factor, Added) for factor in shape.factors):
        # One factor has few pairs, so sums are weighed on those as they are.
        sums = [
            terms if terms and len(terms) == 1 else [[factor]]
            for factor, terms in zip(shape.factors, sums, strict=True)
        ]
    return _multiplied_out(sums)


def _terms_of_power(shape: Raised) -> list[Term] | None:
    terms = as_products(shape.inner)
    if terms and len(terms) == 1:
        return [[raised(shape.states, factor, shape.exponent) for factor in terms[0]]]
    if shape.exponent.is_integer() and not shape.narrow:
        return _multiplied_out([terms] * int(shape.exponent))
    return [[shape]]


def _multiplied_out(sums: list[list[Term] | None]) -> list[Term] | None:
    known = [terms for terms in sums if terms]
    if len(known) < len(sums) or prod(map(len, known)) > MOST_TERMS:
        return None
    return [[factor for term in choice for factor in term] for choice in product(*known)]


def _is_quick(term: Term) -> bool:
    """Whether the product has few pairs, or a route to its row sums that does not weigh them one by one."""
    match _pairwise_factors(term):
        case [] | [Summed() | Tiled() | Radius() | LowRank()]:
            return True
        case [LowRank(), other] | [other, LowRank()] if isinstance(other, Summed | Tiled | Radius | LowRank):
            return True
    return Multiplied(term).narrow


def _pairwise_factors(term: Term) -> Term:
    """All but those that every route takes along: weights of the source, of the target, and blocks."""
    return [factor for factor in term if not isinstance(factor, RowFactor | RankOne | Blocks)]


def _term_log_sums(states: States, term: Term, rows: Indices) -> Floats:
    outside = [factor for factor in term if isinstance(factor, RowFactor)]
    blocks = [factor for factor in term if isinstance(factor, Blocks)]
    weights = sum((factor.logs for factor in term if isinstance(factor, RankOne)), np.zeros(len(states)))
    block = reduce(Blocks.intersection, blocks) if blocks else None
    times = Cofactors(weights, block, None, states.self_transitions)
    sums = _quick_log_sums(states, _pairwise_factors(term), rows, times)
    if sums is None:
        return streamed_log_sums(states, multiplied(term), rows)
    sums = sums + Multiplied(outside).log_at(rows, rows) if outside else sums
    if (unknown := np.isnan(sums)).any():
        sums[unknown] = streamed_log_sums(states, multiplied(term), rows[unknown])
    return sums


def _quick_log_sums(states: States, factors: Term, rows: Indices, times: Cofactors) -> Floats | None:
    """None if only the product's pairs can tell. NaN says that of one row."""
    weights, block, itself, sums = times.log_weights, times.blocks, times.itself, None
    match factors:
        case []:
            sums = log_block_sums(weights, block, itself)[rows]
        case [LowRank() as vectors]:
            sums = vectors.log_sums(weights, block, itself)[rows]
        case [Radius() as radius]:
            sums = _gaussian_log_sums(states, radius, rows, times)
        case [Summed() as summed]:
            sums = summed.log_sums(rows, times)
        case [Summed() as summed, LowRank() as vectors] | [LowRank() as vectors, Summed() as summed]:
            sums = summed.log_sums(rows, replace(times, vectors=vectors))
        case [LowRank() as first, LowRank() as second]:
            sums = _second_moments(first, second, rows, times)
        case [Products() as square] if type(square) is Products and square.exponent == 2:
            sums = _second_moments(square.vectors, square.vectors, rows, times)
    if sums is not None:
        return sums
    tiled = [Products(each) if isinstance(each, LowRank) else each for each in factors]
    if all(isinstance(each, Tiled) for each in tiled):
        return tiled_log_sums(states, cast("list[Tiled]", tiled), rows, times)
    return None


def _gaussian_log_sums(states: States, radius: Radius, rows: Indices, times: Cofactors) -> Floats | None:
    """Without a cutoff, the tree comes first. It leaves out the states that are far from all others."""
    neighbours, block = radius.neighbours, times.blocks
    sums = None if radius.narrow else tree_log_sums(neighbours.points, Decay(bend=radius.rate), rows, times)
    if block and Multiplied([radius, block]).narrowest is block:
        return sums
    sums = np.full(len(rows), np.nan) if sums is None else sums
    if (left := np.isnan(sums)).any():
        require_few_pairs(states, radius.widths(rows[left]))
        kinds = block.labels if block else None
        sums[left] = neighbours.log_gaussian_sums(
            rows[left], radius.rate, times.log_weights, times.itself, kinds
        )
    return sums


def _second_moments(first: LowRank, second: LowRank, rows: Indices, times: Cofactors) -> Floats | None:
    """The sums of a product of two dot products, unless the vectors are so long that tiles are quicker."""
    entries = np.diff(first.entries[0]) @ (np.diff(second.entries[0]) + _SORTING_COST)
    if ENTRY_COST * int(entries) > len(rows) * first.n:
        return None
    return first.log_sums_times(second.log_sums_among, times.log_weights, times.blocks, times.itself)[rows]
