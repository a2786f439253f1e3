"""A first pass over a log, for what no share of it can know alone."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from trailwise.tables.ids import id_text
from trailwise.tables.reading import require_unrounded
from trailwise.tables.witnesses import by_type, time_witnesses
from trailwise.trails.accumulator import Accumulator
from trailwise.trails.coding import EMPTY, Index
from trailwise.trails.origin import ROW
from trailwise.trails.shares.reading import Reading
from trailwise.trails.stray_states import blank_sources, margin_sums

_SEEN = {"id": pl.String, "end": pl.Int8, ROW: pl.Int64}


@dataclass
class Survey:
    """What some chunks hold."""

    rows: int = 0
    """Those that have a user and a time, if the log has such columns."""
    transitions: float = 0
    left_out: Counter[str] = field(default_factory=Counter)
    seen: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_SEEN))
    """The first row of each id in each column of states."""
    witnesses: list[pl.DataFrame] = field(default_factory=list)
    """Of the times."""
    text_ids: set[str] = field(default_factory=set)
    """The keywords of those ids that are not whole numbers throughout."""
    sample: list[pl.DataFrame] = field(default_factory=list)
    """Rows drawn at random, which show who is busy, and when."""
    blanks: Counter[str] = field(default_factory=Counter)
    margins: Counter[str] = field(default_factory=Counter)


def surveyed(reading: Reading, known: Index | None, every: int, chunk: pl.DataFrame) -> Survey:
    """Ids that are `known` go unreported. One row in `every` is sampled."""
    found, survey = reading.table.found, Survey()
    if "time" in found:
        survey.witnesses = [time_witnesses(chunk.select(found["time"], ROW), reading.table.mark)]
    for keyword in (*reading.owners, *reading.ends):
        require_unrounded(chunk[found[keyword]], found[keyword], reading.table.excerpt(chunk[ROW]).place)
    rows, left_out, counts = reading.records(chunk)
    survey.rows, survey.left_out = len(rows), Counter(left_out)
    survey.transitions = 0 if counts is None else float(counts.sum())
    survey.text_ids = {key for key in reading.owners if not _is_whole(chunk[found[key]].dtype)}
    if reading.owners or reading.cuts:
        drawn = rows.filter(rows[ROW].hash() % every == 0)
        survey.sample = [drawn.with_columns(pl.col(pl.String) + "")]
    if len(reading.ends) == 2:
        source, target = (reading.ids(rows, end) for end in reading.ends)
        survey.blanks = blank_sources(source, target, is_first=(rows[ROW].head(1) == 0).any())
        # Half a transition, such as a row of totals, makes no state.
        is_whole = source.is_not_null() & target.is_not_null()
        rows, counts = rows.filter(is_whole), None if counts is None else counts[is_whole.to_numpy()]
    firsts = (_firsts(rows, found[end], at, known) for at, end in enumerate(reading.ends))
    survey.seen = pl.concat([survey.seen, *firsts])
    if counts is not None:
        survey.margins = margin_sums([rows[found[end]] for end in reading.ends], survey.seen["id"], counts)
    return survey


def survey_accumulator(mark: str | None) -> Accumulator[Survey]:
    """An accumulator that merges surveys. `mark` is the table's decimal mark."""

    def merged(surveys: list[Survey]) -> Survey:
        def every(name: str) -> list[Any]:
            return [each for survey in surveys for each in getattr(survey, name)]

        def added(name: str) -> Counter[str]:
            total = Counter[str]()
            for survey in surveys:
                total.update(getattr(survey, name))
            return total

        seen = pl.concat([Survey().seen, *(survey.seen for survey in surveys)])
        witnesses = [time_witnesses(each.sort(ROW), mark) for each in by_type(every("witnesses"))]
        return Survey(
            sum(survey.rows for survey in surveys),
            sum(survey.transitions for survey in surveys),
            added("left_out"),
            seen.group_by("id", "end").min(),
            sorted((each for each in witnesses if len(each)), key=lambda each: each[ROW][0]),
            set(every("text_ids")),
            by_type(every("sample")),
            added("blanks"),
            added("margins"),
        )

    return Accumulator(merged, lambda survey: len(survey.seen))


def _firsts(rows: pl.DataFrame, column: str, end: int, known: Index | None) -> pl.DataFrame:
    at = rows[column].arg_unique()
    ids = id_text(rows[column].gather(at))
    firsts = pl.DataFrame({"id": ids, "end": np.full(len(ids), end, np.int8), ROW: rows[ROW].gather(at)})
    if known:
        firsts = firsts.filter(known.find(ids) == EMPTY)
    return firsts.drop_nulls("id").with_columns(pl.col("id") + "")


def _is_whole(dtype: pl.DataType) -> bool:
    return dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128)
