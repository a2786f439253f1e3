"""Row sums of a product of tiled shapes, a rectangle at a time."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.combined import Multiplied
from trailwise.beliefs.shapes.low_rank import log_block_sums
from trailwise.beliefs.shapes.shape import FLOAT_SPAN, log
from trailwise.beliefs.shapes.streaming import require_few_pairs
from trailwise.beliefs.shapes.summed import Cofactors
from trailwise.beliefs.shapes.tiled import InFloats, Tiled, Tiles
from trailwise.beliefs.states import States
from trailwise.engines.progress import stage
from trailwise.engines.threads import Block, even_blocks, run_blocks

CELLS = 1 << 18
# In cells of a tile: the cost of a pair that is weighed by itself, and of starting on one more block.
PAIR_COST, BLOCK_COST = 15, 100_000


def tiled_log_sums(
    states: States, factors: Sequence[Tiled], rows: Indices, times: Cofactors
) -> Floats | None:
    """The logarithms of the product's sums in these rows, or None if it is quicker to visit its pairs."""
    blocks = times.blocks_or_whole
    worth = PAIR_COST * int(Multiplied([*factors, blocks]).widths(rows).sum())
    by_block = partial(_log_sums_by_block, states, factors, blocks, worth)
    if len(factors) > 1 or not (twins := factors[0].twins()):
        return by_block(rows, times.log_weights, times.itself)
    # The first of some twins stands for all. A state's own twins are summed apart, as it may be left out.
    twins = twins.intersection(blocks)
    firsts, totals = twins.order[twins.ends[:-1]], np.full(len(states), -np.inf)
    totals[firsts] = twins.log_totals(times.log_weights)
    asked, back = np.unique(firsts[twins.labels[rows]], return_inverse=True)
    if (others := by_block(asked, totals, False)) is None:
        return None
    own = factors[0].log_at(rows, rows) + log_block_sums(times.log_weights, twins, times.itself)[rows]
    return np.logaddexp(others[back], own)


def _log_sums_by_block(
    states: States,
    factors: Sequence[Tiled],
    blocks: Blocks,
    worth: int,
    rows: Indices,
    log_weights: Floats,
    itself: bool,
) -> Floats | None:
    live = log_weights > -np.inf
    widths = np.bincount(blocks.labels[live], minlength=len(blocks.sizes))[blocks.labels[rows]]
    if widths.sum() + BLOCK_COST * (blocks.count(rows) - 1) > worth:
        return None
    require_few_pairs(states, widths)
    return blocks.each(
        rows, lambda own, members: _log_sums(factors, own, members[live[members]], log_weights, itself)
    )


def _log_sums(
    factors: Sequence[Tiled], rows: Indices, columns: Indices, log_weights: Floats, itself: bool
) -> Floats:
    """Floats come first, and logarithms take over in the rows that may have left their range."""
    if not len(columns):
        return np.full(len(rows), -np.inf)
    sums, top, first = np.full(len(rows), np.nan), log_weights[columns].max(), factors[0]
    if len(factors) == 1 and isinstance(first, InFloats) and top - log_weights[columns].min() < FLOAT_SPAN:
        led = _led_by(rows, columns)
        sums = log(_float_sums(first, len(rows), led, np.exp(log_weights[led] - top), itself))
    doubtful = ~(abs(sums) < FLOAT_SPAN)
    sums += top
    if doubtful.any():
        led = _led_by(rows[doubtful], columns)
        sums[doubtful] = _logarithmic_sums(factors, int(doubtful.sum()), led, log_weights[led], itself)
    return sums


def _led_by(rows: Indices, columns: Indices) -> Indices:
    """With the rows as the first columns, row k has its diagonal in column k."""
    return np.append(rows, np.setdiff1d(columns, rows, assume_unique=True))


def _float_sums(shape: InFloats, height: int, columns: Indices, weights: Floats, itself: bool) -> Floats:
    """For the first `height` columns as rows. A symmetric shape's tiles count for their mirror images too."""

    def both_ways(tiles: Tiles, start: int, stop: int, first: int, last: int) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            tile = _to_power(tiles(columns[first:last]), shape.exponent)
        if not itself:
            _fill_diagonal(tile, first - start, 0)
        above = tile[: max(start - first, 0) * shape.symmetric, : max(height - start, 0)]
        across = np.einsum("ij,j->i", tile, weights[start:stop])
        return across, np.einsum("ij,i->j", above, weights[first : first + len(above)])

    def add_strip(start: int, stop: int) -> None:
        task = partial(both_ways, shape.base_tiles(columns[start:stop]), start, stop)
        bands = _bands(min(stop, height) if shape.symmetric else height, shape)
        across, down = zip(*run_blocks(task, bands, "Sources"), strict=True)
        with np.errstate(over="ignore"):
            sums[: bands[-1][1]] += np.concatenate(across)
            sums[start:stop] += sum(down)

    sums = np.zeros(height)
    _for_each_strip(add_strip, len(columns), shape)
    return sums


def _logarithmic_sums(
    factors: Sequence[Tiled], height: int, columns: Indices, log_weights: Floats, itself: bool
) -> Floats:
    """For the first `height` columns as rows."""

    def across(tiles: list[Tiles], start: int, stop: int, first: int, last: int) -> Floats:
        with np.errstate(invalid="ignore"):
            logs = reduce(np.add, (each(columns[first:last]) for each in tiles))
            logs += log_weights[start:stop]
            if not itself:
                _fill_diagonal(logs, first - start, -np.inf)
            tops = logs.max(axis=1)
            logs -= tops[:, None]
        # Less adds nothing, and exp is several times slower where it rounds to zero.
        np.fmax(logs, -FLOAT_SPAN, out=logs)
        return tops + np.log(np.exp(logs, out=logs).sum(axis=1))  # type: ignore[no-any-return]

    def add_strip(start: int, stop: int) -> None:
        task = partial(across, [factor.log_tiles(columns[start:stop]) for factor in factors], start, stop)
        np.logaddexp(sums, np.concatenate(run_blocks(task, _bands(height, widest), "Sources")), out=sums)

    sums, widest = np.full(height, -np.inf), max(factors, key=lambda factor: factor.tile_width)
    _for_each_strip(add_strip, len(columns), widest)
    return sums


def _for_each_strip(add: Callable[[int, int], None], columns: int, shape: Tiled) -> None:
    """One strip of columns after the other, so that all threads share what is prepared for it."""
    strips = even_blocks(columns, shape.tile_width)
    with stage("Weighing pairs", len(strips) if len(strips) > 1 else None) as progress:
        for strip in strips:
            add(*strip)
            progress.done += 1


def _bands(rows: int, shape: Tiled) -> list[Block]:
    return even_blocks(rows, max(CELLS // min(shape.tile_width, shape.n), 1))


def _fill_diagonal(tile: Floats, offset: int, value: float) -> None:
    np.fill_diagonal(tile[max(-offset, 0) :, max(offset, 0) :], value)


def _to_power(tile: Floats, exponent: float) -> Floats:
    if exponent in (1, 2):
        return tile if exponent == 1 else np.square(tile, out=tile)
    # NumPy's power is several times slower at zero.
    zero = tile == 0
    tile += zero
    tile **= exponent
    tile -= zero
    return tile
