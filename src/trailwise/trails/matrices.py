"""The origin that is a matrix of counts."""

import os
import re
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from trailwise.errors import InputError
from trailwise.tables import Table, TableFile
from trailwise.tables.frames import is_pandas, labels
from trailwise.tables.ids import id_text
from trailwise.tables.stray_rows import TOTAL
from trailwise.tables.times import Clock
from trailwise.trails.logs import transition_origin
from trailwise.trails.origin import EVENT, SOURCE, TARGET, Observation, Origin
from trailwise.trails.row_counts import require_countable
from trailwise.trails.states import StateOptions

Labels = list[str | None]

_TOTAL = re.compile(f"(?i)all|{TOTAL}")
_NUMBER = re.compile("[-+.0-9eE ]+")
_NO_CHANCE = 30


def matrix_origin(counts: Any, states: StateOptions) -> Origin:
    """Row i and column i are state i. A pandas frame's labels are ids, and need not be in any order."""
    axes = labels(counts)
    is_table = isinstance(counts, str | os.PathLike | TableFile | pl.DataFrame)
    if is_table or (is_pandas(counts) and len(counts.columns) and counts.iloc[:, 0].map(type).eq(str).any()):
        counts, axes = _tabled(Table(counts, name="counts"))
    cells = _cells(counts)
    if axes:
        return _labelled(*_without_margins(*axes, cells), states)
    size = cells.shape[0]
    if cells.shape[1] != size:
        raise InputError(
            f"counts has the shape {cells.shape}, but must have one row and one column for each state."
        )
    given = states.given
    if given is None:
        given = pl.int_range(size, eager=True).cast(pl.String).to_frame("state")
    if len(given) != size:
        raise InputError(
            f"counts is {size:,} by {size:,}, but states has {len(given):,}. Give one state to each row."
        )
    columns = {
        SOURCE: pl.Series(cells.row, dtype=pl.Int32),
        TARGET: pl.Series(cells.col, dtype=pl.Int32),
        "count": pl.Series(cells.data),
        EVENT: pl.int_range(cells.nnz, eager=True),
    }
    observed = Observation.of(pl.DataFrame(columns), given, None, {}, cells.nnz)
    return Origin("the matrix", lambda: observed, ("source", "target", "count"), given, is_weighted=True)


def _tabled(table: Table) -> tuple[Any, tuple[Labels, Labels] | None]:
    """The counts and labels of a table that has the targets as its header, and perhaps the sources first."""
    frame, rows = table.records()
    first, *names = frame.columns or [""]
    ids = id_text(frame[first]) if frame.width else pl.Series()
    has_ids = not _NUMBER.fullmatch(first) and ids.is_in(names).any()
    if not has_ids and frame.width != frame.height:
        raise InputError(
            f"{table.name} must have the states as its header, and a row for each that starts with its id. "
            "For bare numbers, pass numpy.loadtxt(path). For a row for each pair, use from_transitions."
        )
    targets: Labels = [*(names if has_ids else frame.columns)]
    cells = [table.numbers(frame[str(name)], rows, "count", whole=True).fill_null(0) for name in targets]
    axes = (ids.to_list() if has_ids else targets), targets
    return pl.DataFrame(cells).to_numpy(), None if not has_ids and first == "column_0" else axes


def _without_margins(rows: Labels, columns: Labels, cells: Any) -> tuple[Labels, Labels, Any]:
    """A last row or column that sums the others is no state, if its name says so or chance is ruled out."""
    if min(cells.shape) < 2:
        return rows, columns, cells
    matrix = cells.tocsr()
    sums = [(each[:-1].sum(axis=0) == each[-1:].toarray()).all() for each in (matrix, matrix.T)]
    is_plain = all(sums) and rows[-1] == columns[-1] and min(cells.shape) > 2 and matrix[-1, -1] >= _NO_CHANCE
    height, width = (
        len(axis) - bool(adds_up and (is_plain or _TOTAL.fullmatch(axis[-1] or "")))
        for axis, adds_up in zip((rows, columns), sums, strict=True)
    )
    return rows[:height], columns[:width], matrix[:height, :width].tocoo()


def _labelled(rows: Labels, columns: Labels, cells: Any, states: StateOptions) -> Origin:
    sources, targets = (pl.Series(axis, dtype=pl.String) for axis in (rows, columns))
    # Rows with a count of 0 make every label a state.
    ids = pl.concat([sources, targets])
    table = {
        "source": pl.concat([sources.gather(cells.row), ids]),
        "target": pl.concat([targets.gather(cells.col), ids]),
        "count": np.append(cells.data, np.zeros(len(ids), np.int64)),
    }
    return transition_origin(pl.DataFrame(table), {name: name for name in table}, states, Clock())


def _cells(counts: Any) -> Any:
    """The nonzero cells, copied, checked and in row order."""
    try:
        matrix = counts if sparse.issparse(counts) else np.asarray(counts)
        if matrix.dtype == object:
            matrix = matrix.astype(np.float64)
    except (TypeError, ValueError):
        matrix = np.asarray("")
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            "counts must be a square matrix of numbers: a NumPy or SciPy array, a list of rows, or a table."
        )
    cells = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    if (bad := ~(np.isfinite(cells.data) & (cells.data >= 0) & (cells.data == np.floor(cells.data)))).any():
        at = np.argmax(bad)
        raise InputError(
            f"counts[{cells.row[at]}, {cells.col[at]}] is {cells.data[at]:.15g}, but a count must be a "
            "whole number from 0. Pass how often each transition was seen, not shares."
        )
    require_countable(cells.data.sum(), "the matrix")
    rows = cells.tocsr().astype(np.int64)
    rows.eliminate_zeros()
    return rows.tocoo()
