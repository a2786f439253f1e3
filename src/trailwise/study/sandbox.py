"""Formulas and conditions from a browser. What is not listed here is refused.

They can work on the columns at hand, but cannot name a file, hold a query, or make text grow.
"""

import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from typing import Any, NoReturn

from trailwise.errors import LimitError, StudyError, did_you_mean, listing
from trailwise.study.paths import Folder
from trailwise.study.vocabulary import FUNCTIONS, PATH_PARAMETERS
from trailwise.tables.columns import matching
from trailwise.tables.expressions import shown
from trailwise.tables.sql import require_modest

CALLS = (
    *("uniform", "stay", "target", "same", "near", "similar", "observed", "mix", "centre", "adjacent"),
    *("decay", "gravity", "radiation", "opportunities", "rank", "degree", "shared", "classes", "after"),
    *("overlap", "kinds", "leave", "matrix", "links", "attraction", "between", "mixed", "group", "split"),
    "reach",
)
# Text for any other parameter is taken for SQL.
_PLAIN_TEXT = (
    *("sigma", "scale", "within", "floor", "low", "high", "name", "direction", "measure", "separator"),
    *("stop_words", "unknown_states", "unknown_kinds"),
)
SQL_FUNCTIONS = (
    *("abs", "ceil", "floor", "round", "sign", "sqrt", "cbrt", "exp", "ln", "log", "log2", "log10", "log1p"),
    *("pow", "power", "mod", "pi", "sin", "cos", "tan", "radians", "degrees", "least", "greatest"),
    *("coalesce", "ifnull", "nullif", "if", "length", "starts_with", "ends_with", "date_part", "extract"),
    *("cast", "try_cast", "min", "max", "avg", "sum", "count", "median", "stddev"),
)
_SQL_WORDS = (
    *("and", "or", "not", "in", "is", "null", "true", "false", "between", "like", "ilike", "distinct"),
    *("case", "when", "then", "else", "end", "as", "date", "timestamp", "interval"),
    *("int", "integer", "bigint", "float", "double", "real", "boolean", "text", "varchar"),
    *("year", "quarter", "month", "week", "day", "dow", "isodow", "doy", "hour", "minute", "second", "epoch"),
)
_TOKEN = re.compile(
    r"""(?P<text>'(?:[^']|'')*')|(?P<name>"(?:[^"]|"")*")|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?!\w))"""
    r"|(?P<word>\w+)|(?P<sign><=|>=|<>|!=|==|::|-(?!-)|/(?!\*)|[+*%<>=(),])|(?P<other>\S)"
)
# Each term, and each text that is a value, may take memory for every row.
MOST_TERMS = 150
LONGEST_VALUE = 100
_COMPARISONS = ("=", "==", "<>", "!=", "like", "ilike")
_ONLY_IN_THE_FILE = "Define that hypothesis in the study file or in Python, and use it here by its name."


@dataclass(frozen=True)
class NoFolder(Folder):
    """Where no path leads anywhere."""

    def resolve(self, path: str) -> NoReturn:
        raise StudyError(f"A formula from the page cannot read a file. {_ONLY_IN_THE_FILE}")


def require_harmless(sql: str, columns: Collection[str]) -> None:
    """Refuse SQL that has more than these columns, literals, and the listed words and functions.

    >>> require_harmless("age >= 18 AND country IN ('DE', 'FR')", ["age", "country"])
    """
    require_modest(sql, shown(sql))
    if matching(sql, columns):
        return
    tokens = list(_TOKEN.finditer(sql))
    _require_small(sql, tokens)
    spelled = ["", "", "", *(token[0].lower() for token in tokens), ""]
    for at, token in enumerate(tokens, 3):
        kind, word, after = token.lastgroup, spelled[at], spelled[at + 1]
        if kind == "other":
            reason = "a quote is not closed" if word in "'\"" else f"{token[0]!r} cannot be used in the page"
            raise StudyError(f"In {shown(sql)}, {reason}.")
        if kind not in ("word", "name") or word in _SQL_WORDS:
            continue
        if word == "from" and (spelled[at - 1] == "distinct" or spelled[at - 3 : at - 1] == ["extract", "("]):
            continue
        if after == "(":
            if word not in SQL_FUNCTIONS:
                raise StudyError(
                    f"In {shown(sql)}, the function {token[0]!r:.100} cannot be used in the page. "
                    f"These can: {listing(SQL_FUNCTIONS, 50)}."
                )
        elif after.startswith("'"):
            # A letter before a quote changes where the text ends.
            raise StudyError(f"In {shown(sql)}, an operator such as = is missing after {token[0]!r:.100}.")
        elif kind == "word" and not matching(token[0], columns):
            advice = did_you_mean(token[0], columns) or f" Text goes in single quotes: '{token[0]:.100}'."
            raise StudyError(f"In {shown(sql)}, {token[0]!r:.100} is not a column.{advice}")


def _require_small(sql: str, tokens: list[re.Match[str]]) -> None:
    """A list of literals after IN is looked up, and so may be long. So may a text that is only compared."""
    signs = {"text": "l", "number": "l", "word": "w", "name": "w"}
    outline = "".join(
        "i" if token[0].lower() == "in" else signs.get(token.lastgroup or "", token[0][0]) for token in tokens
    )
    outline = re.sub(r"i\([l,-]*\)", lambda found: " " * len(found[0]), outline)
    terms = [
        at for at, sign in enumerate(outline) if sign in "lw" and tokens[at][0].lower() not in _SQL_WORDS
    ]
    if len(terms) > MOST_TERMS:
        raise LimitError(
            f"{shown(sql)} is past the page's limit of {MOST_TERMS} columns, functions and values. "
            "Use IN (...) for a list of values."
        )
    for at in terms:
        is_compared = at > 0 and tokens[at - 1][0].lower() in _COMPARISONS
        if outline[at] == "l" and len(tokens[at][0]) > LONGEST_VALUE + 2 and not is_compared:
            raise LimitError(
                f"In {shown(sql)}, a value is past the page's limit of {LONGEST_VALUE} characters. "
                "A longer one can only be compared, as in name = '...'."
            )


def guarded_functions(columns: Collection[str]) -> dict[str, Callable[..., Any]]:
    """The vocabulary for a formula over these columns. Use it with `NoFolder`."""
    return {name: _guarded(name, function, columns) for name, function in FUNCTIONS.items()}


def _guarded(name: str, function: Callable[..., Any], columns: Collection[str]) -> Callable[..., Any]:
    @wraps(function, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        if name not in CALLS:
            raise StudyError(f"{name}() cannot be used in the page. {_ONLY_IN_THE_FILE}")
        for parameter, value in inspect.signature(function).bind(*arguments, **keywords).arguments.items():
            if parameter in PATH_PARAMETERS and not isinstance(value, dict | None):
                NoFolder().resolve(value)
            if isinstance(value, str) and parameter not in _PLAIN_TEXT:
                require_harmless(value, columns)
            elif isinstance(value, list) and parameter not in _PLAIN_TEXT:
                for text in (item for item in value if isinstance(item, str)):
                    require_harmless(text, columns)
        return function(*arguments, **keywords)

    return call
