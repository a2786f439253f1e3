"""From trails that were made in Python to the study file that makes them again."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import date, timedelta
from os import PathLike, fspath
from typing import Any

import numpy as np

from trailwise.geo import Grid, Hexagons
from trailwise.study.editing import Draft, anchored_keys
from trailwise.study.schema import VERSION
from trailwise.tables import TableFile
from trailwise.trails import Trails

# No table, column or step has this name, so a file that is not filled in stops, and runs on no other trails.
UNKNOWN = "(made in Python)"
_HEAD = f"""version = {VERSION}

# The trails were made in Python. Before you run this file, replace any value that says so.
[trails]
"""


def transcribed(trails: Trails) -> Draft:
    """A study file with [trails] and [[prepare]], whose paths are whole."""
    (maker, arguments), *steps = trails._calls or [("from_events", {"table": ...})]
    keys = _values(arguments)
    # The first argument is the data, and the method's name is its key.
    data = keys.pop(next(iter(arguments)))
    draft = Draft(_HEAD).with_keys("trails", _anchored({maker.removeprefix("from_"): data, **keys}))
    for method, arguments in steps:
        draft = draft.with_step({method.removeprefix("_"): _argument(method, arguments)})
    return Draft(draft.text)


def _argument(method: str, arguments: Mapping[str, Any]) -> Any:
    values = _values(arguments)
    if method in ("join", "with_ends"):
        return _anchored(values) or True
    is_one_key = method in ("filter", "coarsen", "with_columns", "with_user_columns", "sample")
    return next(iter(values.values())) if is_one_key and not values.get("seed") else UNKNOWN


def _anchored(keys: dict[str, Any]) -> dict[str, Any]:
    known = {key: value for key, value in keys.items() if value != UNKNOWN}
    return keys | anchored_keys(known)


def _values(arguments: Mapping[str, Any]) -> dict[str, Any]:
    # TOML has no None. It is the default of all keys but these two.
    given = {key: value for key, value in arguments.items() if value is not None or key in ("user", "time")}
    return {key: False if value is None else _value(value) for key, value in given.items()}


def _value(value: object) -> Any:
    match value:
        case np.generic():
            return _value(value.item())
        case bool() | int() | float():
            return value
        case str() | PathLike():
            return str(fspath(value))
        case timedelta():
            return value.total_seconds()
        case date():
            return value.isoformat()
        case Grid() | Hexagons():
            return repr(value)
        case list() | tuple():
            return [_value(each) for each in value]
        case dict():
            return {key: _value(each) for key, each in value.items()}
        case TableFile():
            return _values({each.name: getattr(value, each.name) for each in fields(value) if each.init})
    return UNKNOWN
