"""SQL as people write it, in the form that Polars needs."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from trailwise.errors import InputError, LimitError
from trailwise.tables.columns import matching

LONGEST = 100_000
DEEPEST = 40
MOST_OPERATORS = 200
_MOST_COPIES = 1024
_REPEATING_CALLS = dict.fromkeys(("left", "right", "substr", "substring"), 4) | dict.fromkeys(
    ("date_part", "extract", "nullif", "position", "split_part", "strpos", "sum"), 2
)

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|[0-9.]+(?:[eE][+-]?[0-9]+)?|\w+|[<>=!|:]+|\S""")
_KEYWORD = re.compile(
    "(?i)all|and|any|as|between|by|case|distinct|else|end|false|from|ilike|in|is|like|not|null|or|over|"
    "partition|then|true|when"
)
_EQUALITIES = ("=", "==", "!=", "<>", "in", "not", "(", ",")
_ORDERS = ("<", "<=", ">", ">=", "between", "date", "timestamp")
_COMPARISONS = ("=", "==", "!=", "<>", "<", "<=", ">", ">=")
_PARTING = (",", "and", "or", "xor", "when", "then", "else", "case", "end")
_SLIPS = {("in", "["): "Write a list in round brackets, as in IN ('a', 'b')", ("*", "*"): "Write pow(x, 2)"}
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_MOMENT = re.compile(r"'([0-9]{4}-[0-9]{2}-[0-9]{2})(?:[T ]([0-9]{2}:[0-9]{2})(:[0-9]{2}(?:\.[0-9]+)?)?)?'")


def require_modest(text: str, label: str) -> None:
    """Polars parses and plans by recursion, and a deep enough expression ends the process."""
    if len(text) > LONGEST:
        raise LimitError(f"{label} is over {LONGEST:,} characters long. Join a table instead.")
    depth = deepest = operators = 0
    for token in (tokens := _TOKEN.findall(text.lower())):
        depth += (token in ("(", "[", "case")) - (token in (")", "]", "end"))
        deepest = max(deepest, depth)
        if token == "select":
            # A query could name any file or address.
            raise InputError(f"{label} holds a query. Write an expression over the columns, or join a table.")
        operators += bool(_KEYWORD.fullmatch(token)) or not (token[0].isalnum() or token[0] in "'\"(),._")
    if deepest > DEEPEST or operators > MOST_OPERATORS:
        raise LimitError(
            f"{label} is past the limit of {DEEPEST} levels of brackets or {MOST_OPERATORS} operators. "
            "Use IN (...) for a list, or build it in steps."
        )
    if _copies(tokens) > _MOST_COPIES:
        raise LimitError(
            f"{label} has too many of BETWEEN, CASE, NULLIF and their like inside each other. "
            "Build it in steps."
        )


def _copies(tokens: list[str]) -> int:
    """About how often Polars repeats the innermost part: it spells x BETWEEN 1 AND 2 with x twice."""
    outer: list[list[int]] = []
    now = most = 1
    in_range = False
    for before, token in pairwise(["", *tokens]):
        if before == "case" and token != "when" and outer:
            outer[-1][2] = 8
        if token in ("(", "[", "case"):
            outer.append([now, most, _REPEATING_CALLS.get(before, 1)])
            now = most = 1
        elif token in (")", "]", "end") and outer:
            inner, (now, most, times) = max(now, most), outer.pop()
            now = max(now, inner * times)
        elif token in ("between", "like", "ilike", "in"):
            now, in_range = 2 * now, token == "between"
        elif token == "and" and in_range:
            in_range = False
        elif token in _PARTING:
            now, most = 1, max(now, most)
    return max(now, most)


def require_no_slips(text: str, label: str) -> None:
    """Refuse habits from Python that SQL would read in another way, or explain badly."""
    tokens = _TOKEN.findall(text.lower())
    # For each open bracket: True for a comparison and False for & or |, since the last AND, OR or comma.
    parts: list[list[bool]] = [[]]
    for before, token in pairwise(["", *tokens]):
        if token == "(":
            parts.append([])
        elif token == ")":
            parts = parts[:-1] or [[]]
        elif token in _PARTING:
            parts[-1] = []
        elif token in (*_COMPARISONS, "&", "|", "&&"):
            parts[-1].append(token in _COMPARISONS)
        compares = sum(parts[-1])
        remedy = _SLIPS.get((before, token))
        if before in _COMPARISONS and token in ("null", "none"):
            remedy = "Write IS NULL, or IS NOT NULL"
        elif 0 < compares < len(parts[-1]):
            remedy = "Write AND and OR in place of & and |, or put brackets around each side"
        elif compares > 1:
            remedy = "Join two comparisons with AND or OR, as in 18 <= age AND age < 65"
        if remedy:
            raise InputError(f"{label} does not mean in SQL what it seems to. {remedy}.")


def respelled(text: str, columns: Sequence[str], ids: Collection[str], clocks: Mapping[str, str]) -> str:
    """The text with each column under its real name and in quotes, so that `user` is not SQL's own.

    A number that one of `ids` is compared to becomes text. Where a key of `clocks` is compared to a date in
    quotes, that becomes a timestamp, and the key gives way to its column of times without a zone.
    """
    tokens = _TOKEN.findall(text)
    for at, name in enumerate([_column(tokens, at, columns) for at in range(len(tokens))]):
        if name in ids:
            for place in _compared(tokens, at, _EQUALITIES):
                tokens[place] = f"'{tokens[place]}'" if _NUMBER.fullmatch(tokens[place]) else tokens[place]
        elif name and name in clocks:
            stand_in = clocks[name]
            for place in _compared(tokens, at, _EQUALITIES + _ORDERS):
                if moment := _MOMENT.fullmatch(tokens[place]):
                    if tokens[place - 1].lower() in ("date", "timestamp"):
                        tokens[place - 1] = " "
                    clock = (moment[2] or "00:00") + (moment[3] or ":00")
                    tokens[place], name = f"TIMESTAMP '{moment[1]} {clock}'", stand_in
        if name is not None:
            tokens[at] = '"' + name.replace('"', '""') + '"'
    spelled = iter(tokens)
    return _TOKEN.sub(lambda _: next(spelled), text)


def loose_end(text: str) -> str | None:
    """A last name that follows a whole expression without AS. SQL would take it for the result's name."""
    before, last = ["", "", *_TOKEN.findall(text)][-2:]
    is_name = (last.isidentifier() and not _KEYWORD.fullmatch(last)) or last.startswith(('"', "'"))
    return last if is_name and before.lower() != "as" else None


def _compared(tokens: list[str], at: int, signs: Sequence[str]) -> list[int]:
    """The places of the literals that follow the column at `at`, with only those signs between."""
    places: list[int] = []
    in_list = in_range = False
    for place in range(at + 1, len(tokens)):
        token = tokens[place].lower()
        if token[0] == "'" or _NUMBER.fullmatch(token):
            places.append(place)
        elif token == "and" and in_range:
            in_range = False
        elif token not in signs or (token == "," and not in_list):
            break
        in_list, in_range = in_list or token == "in", in_range or token == "between"
    return places


def _column(tokens: list[str], at: int, columns: Sequence[str]) -> str | None:
    token, before, after = tokens[at], "".join(tokens[at - 1 : at]).lower(), "".join(tokens[at + 1 : at + 2])
    is_syntax = (
        _KEYWORD.fullmatch(token)
        or before in ("as", "::")
        or after.startswith(("(", "'"))
        or (before == "(" and after.lower() == "from")
    )
    if token[0] == '"' and len(token) > 1:
        token = token[1:-1].replace('""', '"')
    elif is_syntax or not token.isidentifier():
        return None
    found = matching(token, columns)
    return found[0] if len(found) == 1 else None
