"""Users' text and numbers, made fit to read. Light to import, for the command line's sake."""

import math
import re
import unicodedata

# Controls, separators and bidirectional overrides steer a terminal, or are not allowed in SVG.
_STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Other text is matched too, so that nothing inside its quotes is taken for a call. One that never closes
# takes all the rest, or else each of its quotes would start another search.
_FILE_OR_TEXT = re.compile(rf"(\b(?:(?:links|read)\s*\(|(?:table|path)\s*=)\s*)({_TEXT})|{_TEXT}|['\"].*")


def plain(text: object) -> str:
    """One line, with control characters spelled out as Python does."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], str(text))


def is_plain(text: str) -> bool:
    """Unlike `str.isprintable`, this allows what keyboards type: joiners, wide spaces and new emoji."""
    return not _STEERING.search(text)


def width(text: str) -> int:
    """The columns that a terminal gives to the text."""
    return sum(
        1 + (unicodedata.east_asian_width(letter) in "WF")
        for letter in text
        if not unicodedata.combining(letter)
    )


def shortened(text: str, most: int) -> str:
    """At most so many columns. The middle goes, as long names tend to differ at their ends."""
    if width(text[: most + 1]) <= most and len(text) <= most:
        return text
    head, tail = text[: most * 3 // 5], text[-(most - most * 3 // 5 - 1) :]
    while width(head) + width(tail) >= most:
        head, tail = head[:-1], tail[1:]
    return f"{head}…{tail}"


def without_folders(formula: str) -> str:
    """A formula with each file's bare name, so that a report tells nothing about its author's computer.

    >>> without_folders("links('/home/me/links.csv') * target('views/2')")
    "links('links.csv') * target('views/2')"
    """

    def bare(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        quote, path = found[2][0], found[2][1:-1]
        return found[1] + quote + re.split(r"/|\\\\|\\(?!['\"])", path)[-1] + quote

    return _FILE_OR_TEXT.sub(bare, formula)


def short_formula(formula: str) -> str:
    """A formula as a result's tables show it."""
    return shortened(without_folders(formula), 400)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def decimal(number: float | None, signed: bool = False) -> str:
    """To one decimal, which is as far as a log evidence is good."""
    if number is None:
        return ""
    return f"{number:{'+' if signed and round(number, 1) else ''}z,.1f}"


def give_or_take(error: float) -> str:
    """What follows an estimate, and nothing for an exact value.

    >>> [give_or_take(error) for error in (0, 0.0001, 0.134, 1234.5)]
    ['', ' ± 0.01', ' ± 0.13', ' ± 1,234']
    """
    return f" ± {max(error, 0.01):,.{2 if error < 1 else 1 if error < 10 else 0}f}" if error else ""


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "< 0.1%" if share < 0.5 else "> 99.9%"
    return f"{share:.1%}"


def rounded(number: float | None) -> str:
    """Three significant digits, for kappas and expected counts, which span many powers of ten."""
    if number is None:
        return ""
    short = float(f"{number:.3g}")
    if not math.isfinite(short):
        return str(short)
    if 1000 <= short < 1e7:
        return f"{short:,.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{short:.3g}")
