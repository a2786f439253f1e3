"""Conditions and values that users write: a column's name, SQL, or a Polars expression."""

import re
from collections.abc import Collection, Iterable, Mapping

import polars as pl

from trailwise.errors import InputError, did_you_mean
from trailwise.tables.columns import find_column, folded, matching
from trailwise.tables.faults import POLARS_FAULTS, cause, explained
from trailwise.tables.integers import narrowed, widened
from trailwise.tables.sql import loose_end, require_modest, require_no_slips, respelled
from trailwise.tables.values import first_non_number

_REMEDY = "Text goes in single quotes, as in country = 'DE', and a name with spaces in double quotes."


def expression(
    text_or_expr: str | pl.Expr,
    columns: Iterable[str],
    *,
    owner: str,
    ids: Collection[str] = (),
    clocks: Mapping[str, str] | None = None,
) -> pl.Expr:
    """A Polars expression over `columns`, which belong to `owner`.

    SQL may spell a name in any letter case. `ids` and `clocks` are as for `sql.respelled`.

    >>> expression("Views + 1", ["views"], owner="pois.csv").meta.root_names()
    ['views']
    """
    columns = list(columns)
    if isinstance(text_or_expr, pl.Expr):
        parsed = text_or_expr
    elif isinstance(text_or_expr, str):
        parsed = _parse(text_or_expr, columns, owner, ids, clocks or {})
    else:
        what = (
            f"{text_or_expr!r}"
            if isinstance(text_or_expr, int | float | None)
            else f"A {type(text_or_expr).__name__}"
        )
        raise InputError(
            f'{what} is not an expression. Write SQL in quotes, as in "age >= 18", or a Polars expression.'
        )
    if parsed.meta.has_multiple_outputs():
        raise InputError(f"{shown(text_or_expr)} selects columns by a pattern. Name each column instead.")
    for name in parsed.meta.root_names():
        if name not in columns:
            if isinstance(text_or_expr, str) and not matching(name, columns):
                _require_no_bare_text(text_or_expr, name, columns)
            found = find_column(name, columns, owner=owner)
            raise InputError(f"{owner} has no column {name!r}. Did you mean {found!r}?")
    return parsed


def evaluate(frame: pl.DataFrame, text_or_expr: str | pl.Expr, *, owner: str) -> pl.Series:
    """The expression's value for each row of a frame."""
    return computed(frame, expression(text_or_expr, frame.columns, owner=owner), shown(text_or_expr))


def computed(frame: pl.DataFrame, parsed: pl.Expr, label: str) -> pl.Series:
    """A checked expression's value for each row. `label` names it in a message."""
    used = dict.fromkeys(parsed.meta.root_names())
    try:
        values = widened(frame, parsed).with_columns(parsed.alias("\0value")).get_column("\0value")
    except POLARS_FAULTS as fault:
        types = "".join(f" {name!r} is {_kind(frame[name])}." for name in used)
        raise InputError(f"{label} cannot be worked out: {cause(fault)}.{types}") from None
    return narrowed(values).alias(next(iter(used), "value"))


def shown(text_or_expr: str | pl.Expr) -> str:
    """An expression, quoted for a message."""
    text = str(text_or_expr)
    return repr(text if len(text) <= 120 else text[:117] + "...")


def _kind(values: pl.Series) -> str:
    if values.dtype == pl.String:
        odd = first_non_number(values)
        return "text" if odd is None else f"text, as it holds {odd!r:.60}"
    if values.dtype in (pl.Date, pl.Datetime):
        return "a date: compare it to one such as DATE '2024-01-31'"
    return "a number" if values.dtype.is_numeric() else f"of type {values.dtype.base_type()}"


def _require_no_bare_text(text: str, name: str, columns: list[str]) -> None:
    if re.search(rf"""=\s*"?{re.escape(name)}\b""", text):
        hint = did_you_mean(name, columns).replace("Did you mean", "Or did you mean the column")
        raise InputError(
            f"In {shown(text)}, {name!r:.100} is not a column. "
            f"Text goes in single quotes: '{name:.100}'.{hint}"
        )


def _parse(
    text: str, columns: list[str], owner: str, ids: Collection[str], clocks: Mapping[str, str]
) -> pl.Expr:
    require_modest(text, shown(text))
    if matching(text, columns):
        return pl.col(find_column(text, columns, owner=owner))
    require_no_slips(text, shown(text))
    try:
        with explained(f"{shown(text)} is not an SQL expression", _REMEDY):
            parsed = pl.sql_expr(respelled(text, columns, ids, clocks))
    except InputError:
        # A misspelt name can be one of SQL's own words, as `view` is.
        if text.strip().isidentifier():
            find_column(text, columns, owner=owner)
        raise
    if not parsed.meta.eq(parsed.meta.undo_aliases()):
        if re.fullmatch(r"[\w\s]+", text):
            # SQL reads `page views` as the column page under another name.
            find_column(text, columns, owner=owner)
        if (end := loose_end(text)) and folded(end.strip("\"'")) == folded(parsed.meta.output_name()):
            raise InputError(
                f"In {shown(text)}, {end:.100} follows a whole expression. Is an operator missing?"
            )
    return parsed
