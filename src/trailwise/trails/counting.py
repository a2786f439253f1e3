"""The matrix of counts and the summary, from one run of a plan."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from trailwise.errors import InputError
from trailwise.trails.accumulator import Accumulator
from trailwise.trails.chains import Chain
from trailwise.trails.origin import SOURCE, SPREAD, TARGET, TRAIL, USER
from trailwise.trails.plan import Plan, Run
from trailwise.trails.summary import Summary, reasons

Cells = tuple[NDArray[Any], NDArray[Any]]
"""One number for each pair of states, and its count. Without any counts, each is 1."""


class Figures(NamedTuple):
    """What a block adds to the summary."""

    rows: int
    transitions: int
    stays: int
    users: int
    """Without those in `spread`, who are in other blocks too."""
    spread: list[int]
    trails: int
    first_trail: int
    last_trail: int

    @classmethod
    def of(cls, frame: pl.DataFrame, counted: Collection[str] = ()) -> "Figures":
        """A `count` stands for so many of the units in `counted`, users or trails."""
        stays, has = frame[SOURCE] == frame[TARGET], frame.columns
        sums = (frame["count"].sum(), frame["count"].filter(stays).sum()) if "count" in has else None
        spread = frame[SPREAD].drop_nulls().unique().to_list() if SPREAD in has else []

        def distinct(unit: str) -> int:
            if unit in counted:
                return int(frame["count"].filter(frame[unit].is_first_distinct()).sum())
            return _distinct(frame[unit], are_sorted=TRAIL in has)

        users = distinct(USER) - len(spread) if USER in has else 0
        trails = (0, 0, 0)
        if TRAIL in has and len(frame):
            trails = (distinct(TRAIL), frame[TRAIL][0], frame[TRAIL][-1])
        transitions, stayed = map(int, sums or (len(frame), stays.sum()))
        return cls(len(frame), transitions, stayed, users, spread, *trails)


def figure_columns(plan: Plan) -> list[str]:
    """Those that `Figures` takes."""
    origin = plan.origin
    units = [column for column, name in ((USER, "user"), (TRAIL, "trail")) if name in origin.has]
    is_spread = USER in units and origin.dealt and not plan.program([]).needs_all
    return [SOURCE, TARGET, *units, *([SPREAD] if is_spread else [])]


def count_transitions(plan: Plan, size: int) -> tuple[Any, Summary]:
    """The canonical CSR array of counts between so many states, and what there is to say about it."""
    plan, counted = plan.compacted([SOURCE, TARGET]), []
    if plan.origin.is_weighted and "trail" in plan.origin.has:
        counted = [TRAIL] if "user" in plan.origin.roles.values() else [TRAIL, USER]
    bits, is_weighted, is_dealt = size.bit_length(), plan.origin.is_weighted, bool(plan.origin.dealt)
    accumulator = Accumulator[Cells](_merged, lambda cells: len(cells[0]) if is_dealt else 0)

    def count(frame: pl.DataFrame) -> Figures:
        cells: NDArray[Any] = frame[SOURCE].to_numpy().astype(np.uint32 if bits <= 16 else np.uint64)
        cells <<= bits
        cells |= frame[TARGET].to_numpy().view(np.uint32)
        own = cells, frame["count"].to_numpy() if is_weighted else np.empty(0, np.int64)
        if len(cells):
            accumulator.add(_merged([own]) if is_dealt else own)
        return Figures.of(frame, counted)

    # Where no step leaves anything out, the events know their users and trails without a column of each.
    chain = None if is_dealt or counted or plan.keeps_some else plan.origin.observed.chain
    run = plan.run([SOURCE, TARGET] if chain else figure_columns(plan), count)
    require_some(plan, sum(figures.rows for figures in run.results), run.left_out)
    cells, counts = accumulator.merged()
    indptr = np.zeros(size + 1, np.int32)
    for start in range(0, size + 1, 1 << 20):
        firsts = np.arange(start, min(start + (1 << 20), size + 1), dtype=cells.dtype) << bits
        indptr[start : start + len(firsts)] = np.searchsorted(cells, firsts)
    cells &= (1 << bits) - 1
    matrix = sparse.csr_array((counts, cells.astype(np.int32), indptr), shape=(size, size))
    summary = summary_of(plan, run, size, matrix.nnz)
    if isinstance(chain, Chain):
        users, trails = chain.users_and_trails()
        summary = replace(summary, users=users, trails=trails)
    return matrix, summary


def summary_of(plan: Plan, run: Run[Figures], states: int, cells: int) -> Summary:
    """The sum of the blocks' figures. A user or a trail that spans blocks counts once."""
    blocks, has = run.results, plan.origin.has
    users = sum(each.users for each in blocks) + len({user for each in blocks for user in each.spread})
    trails, is_counted = 0, False
    for each, (first, last) in zip(blocks, run.open_trails, strict=True):
        goes_on = is_counted and first > 0
        trails += each.trails - (goes_on and each.first_trail == first)
        is_counted = last > 0 and (each.last_trail == last or (goes_on and first == last))
    return Summary(
        states=states,
        transitions=sum(each.transitions for each in blocks),
        cells=cells,
        users=users if "user" in has else None,
        trails=trails if "trail" in has else None,
        self_transitions=sum(each.stays for each in blocks),
        left_out=run.left_out,
        tied_moves=None if run.ties is None else run.ties[0] / max(run.ties[1], 1),
    )


def require_some(plan: Plan, transitions: int, left_out: Mapping[str, int]) -> None:
    """Say why no transition is left."""
    if transitions:
        return
    origin = plan.origin
    if not origin.rows:
        why = "There are no data in it."
    elif left_out:
        phrases = reasons(left_out, of_events="trail" in origin.has)
        why = f"Left out: {'; '.join(phrases)}. Check those options and columns."
    elif "step" in origin.has:
        why = "No trail has two events. Check that each user's events share one id."
    else:
        why = "Every count is 0."
    raise InputError(f"There are no transitions in {origin.name}. {why}")


def _distinct(codes: pl.Series, are_sorted: bool) -> int:
    if not are_sorted or codes.is_empty():
        return codes.n_unique()
    values = codes.to_numpy()
    return int(np.count_nonzero(values[1:] != values[:-1])) + 1


def _merged(parts: list[Cells]) -> Cells:
    """Sorting one number for each transition beats hashing, and leaves the cells in CSR's order."""
    cells, weights = (np.concatenate(each) for each in zip(*parts, strict=True))
    are_sorted = len(parts) > 1 and all((each[1:] > each[:-1]).all() for each, _ in parts if len(weights))
    parts.clear()
    if len(weights):
        # The stable sort merges runs that are in order already.
        order = cells.argsort(kind="stable" if are_sorted else None)
        cells = cells[order]
        weights = weights[order]
        del order
    else:
        cells.sort()
    opens = np.ones(len(cells) + 1, np.bool_)
    np.not_equal(cells[1:], cells[:-1], out=opens[1:-1])
    starts = np.flatnonzero(opens)
    weights = np.add.reduceat(weights, starts[:-1]) if len(weights) else np.diff(starts)
    return cells[starts[:-1]], weights.astype(np.int64, copy=False)
