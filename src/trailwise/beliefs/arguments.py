"""Checks of what a belief's constructor is given, and how that prints in a formula."""

import math
import os
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from trailwise.beliefs.parameters import Parameter, Tunable
from trailwise.engines.spark import is_spark_frame
from trailwise.errors import BeliefError
from trailwise.tables import TableFile
from trailwise.units import is_number


def shown(value: Any) -> str:
    """An argument as it would be typed. What cannot be typed is described, in angle brackets."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if value is None or isinstance(value, str | int | float | Parameter | Tunable):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(shown, value))}]"
    if type(value) is dict and all(isinstance(each, dict | Real | Parameter) for each in value.values()):
        return f"{{{', '.join(f'{shown(key)}: {shown(each)}' for key, each in value.items())}}}"
    if isinstance(value, TableFile):
        told = (f"{name}={shown(each)}" for name, each in vars(value).items() if name != "path" and each)
        return f"read({', '.join([shown(value.path), *told])})"
    if isinstance(value, pl.Expr):
        return f"<{' '.join(str(value).split())}>"
    if is_spark_frame(value):
        return "<Spark DataFrame>"
    if isinstance(getattr(value, "shape", None), tuple):
        return f"<{' x '.join(f'{size:,}' for size in value.shape)} {type(value).__name__}>"
    name = getattr(value, "__name__", None)
    return name if isinstance(name, str) else f"<{type(value).__name__}>"


def refusal(what: str, value: object, expected: str) -> BeliefError:
    given = f"a {type(value).__name__}" if isinstance(value, list | tuple) else f"{shown(value):.100}"
    return BeliefError(f"{what} is {given}, but must be {expected}.")


def require_number(what: str, value: Any, expected: str, low: float = 0, high: float = math.inf) -> None:
    """Refuse all but a finite number from `low` to `high`, or a parameter that stays within them."""
    if isinstance(value, Parameter):
        for end in value.ends:
            require_number(what, end, expected, low, high)
    elif not (is_number(value) and low <= value <= high and abs(value) <= np.finfo(np.float64).max.item()):
        raise refusal(what, value, expected)


def require_flag(what: str, value: object) -> None:
    if not isinstance(value, bool):
        raise refusal(what, value, "True or False")


def require_column(what: str, value: object, example: str) -> None:
    if not (isinstance(value, pl.Expr) or (isinstance(value, str) and value.strip())):
        is_data = hasattr(value, "shape") or isinstance(value, dict)
        remedy = ". Add these values to the table that you give the trails as states=" * is_data
        raise refusal(
            what, value, f"a column of the states, or an expression of them, such as {example!r}{remedy}"
        )


def own_matrix(what: str, value: Any, expected: str) -> Any:
    """A NumPy or SciPy matrix of numbers, which later changes to `value` do not reach."""
    if hasattr(value, "columns"):
        # Its labels would be ignored, and its rows silently given to other states.
        raise refusal(
            what, value, f"{expected}. Put its rows in the order of trails.states, and pass .to_numpy()"
        )
    if sparse.issparse(value):
        # Widened before repeated entries add up: they would overflow a narrow type.
        matrix = sparse.coo_array(value, copy=True)
        if matrix.dtype.kind in "biuf":
            matrix.data = matrix.data.astype(np.float64, copy=False)
    else:
        try:
            on_disk = isinstance(value, np.memmap) and not value.flags.writeable
            matrix = np.asarray(value) if on_disk else np.array(value)
            if matrix.dtype == object or np.ma.is_masked(value):
                matrix = np.where(np.ma.getmaskarray(value), np.nan, matrix.astype(np.float64))
        except (TypeError, ValueError):
            raise refusal(what, value, expected) from None
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        raise refusal(what, value, expected)
    return matrix
