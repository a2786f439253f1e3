"""What readers call a state: its name where the table of states has one, and else its id."""

import re
from collections.abc import Iterable

import polars as pl

from trailwise.wording import shortened

_NAME = re.compile(r"(?P<owner>.*?)[ _.]?(name|title|label)", re.IGNORECASE)
_LONGEST = 80


def state_names(states: pl.DataFrame | None, ids: Iterable[str]) -> dict[str, str]:
    """A label for each id. Where states share a name, the id follows it."""
    labels = {each: each for each in ids}
    if states is not None and (column := name_column(states)):
        named = states.select(id=pl.first(), name=pl.selectors.by_name(column).cast(pl.String))
        named = named.with_columns(shared=pl.col("name").is_duplicated())
        for each, name, shared in named.filter(pl.col("id").is_in(list(labels))).iter_rows():
            if name and name.strip():
                labels[each] = f"{name} ({each})" if shared else name
    return {each: shortened(label, _LONGEST) for each, label in labels.items()}


def name_column(states: pl.DataFrame) -> str | None:
    """`name`, `title` or `label`, or `poiName` beside `poiID`. A `category_name` names something else."""
    own = states.columns[0].casefold()
    for column, kind in list(states.schema.items())[1:]:
        found = _NAME.fullmatch(column.strip())
        if found and own.startswith(found["owner"].casefold()) and not kind.is_nested():
            return column
    return None
