"""The text of a formula as a tree, and errors that point into that text."""

import ast
import re
import warnings
from dataclasses import dataclass

from trailwise.errors import LimitError, StudyError
from trailwise.wording import width

LONGEST = 20_000
DEEPEST = 100
CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb\u00b4"
NO_TEXT = re.compile("[\0\ud800-\udfff]")
_SHOWN = 76
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Source:
    """A formula's text. Lines and columns count as in Python's `ast`."""

    text: str

    @classmethod
    def of(cls, formula: str) -> "Source":
        if len(formula) > LONGEST:
            raise LimitError(
                f"The formula has {len(formula):,} characters, and the limit is {LONGEST:,}. "
                "Put long lists of weights in a table, and use links()."
            )
        lines = _LINE_END.split(formula.strip())
        if not lines[0]:
            raise StudyError("The formula is empty. Write one such as \"target('views')\".")
        # Parentheses let a formula run over several lines.
        return cls(lines[0] if len(lines) == 1 else "\n".join(["(", *lines, ")"]))

    def tree(self) -> ast.expr:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.text, mode="eval").body
        except (RecursionError, MemoryError):
            raise too_deep() from None
        except SyntaxError as fault:
            if "nested" in fault.msg:
                raise too_deep() from None
            # Python's advice is about programs, and its line numbers count our parentheses.
            reason = re.sub(r" \(detected at line \d+\)| on line \d+|\. (Perhaps|Maybe).*", "", fault.msg)
            reason += _advice(reason, self.text)
            pointer = self._pointer(fault.lineno or 1, max((fault.offset or 1) - 1, 0), 1)
            raise StudyError(f"The formula cannot be read: {reason}\n{pointer}") from None
        except ValueError:
            before = NO_TEXT.split(self.text)[0].split("\n")
            pointer = self._pointer(len(before), len(before[-1]), 1)
            raise StudyError(
                f"The formula holds a character that is not text. Retype it.\n{pointer}"
            ) from None
        if "\n" in self.text and tree.lineno == 1:
            raise StudyError("The formula cannot be read: its parentheses or commas are out of place.")
        return tree

    def fault(self, node: ast.expr | ast.keyword, message: str) -> StudyError:
        """An error that underlines the node."""
        line = self.text.split("\n")[node.lineno - 1].encode()
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        start, length = len(line[: node.col_offset].decode()), len(line[node.col_offset : end].decode())
        return StudyError(f"{message}\n{self._pointer(node.lineno, start, length)}")

    def _pointer(self, number: int, start: int, length: int) -> str:
        lines = self.text.split("\n")
        if len(lines) > 1 and not 1 < number < len(lines):
            number, start = len(lines) - 1, len(lines[-2])
        line = "".join(letter if letter.isprintable() else " " for letter in lines[number - 1])
        first = max(0, start - _SHOWN // 2) if len(line) > _SHOWN else 0
        last = first + _SHOWN
        before = ("..." if first else "") + line[first:start]
        shown = before + line[start:last] + ("..." if last < len(line) else "")
        carets = "^" * max(1, width(line[start : min(start + length, last)]))
        return f"    {shown}\n    {' ' * width(before)}{carets}"


def _advice(reason: str, text: str) -> str:
    if any(quote in reason for quote in CURLY_QUOTES):
        return ". Retype its curly quotes as straight ones, as in target('views')."
    if "invalid decimal literal" in reason:
        return ". A number with a unit needs quotes, as in sigma='500m'."
    if reason == "invalid syntax" and re.search(r"\w +\w", re.sub(r"'[^']*'|\"[^\"]*\"", "", text)):
        return ". Is a * or a comma missing? To use a hypothesis with a space in its name, rename it with _."
    return ". Write a path with forward slashes." if "unicodeescape" in reason else "."


def too_deep() -> LimitError:
    return LimitError(f"The formula is nested more than {DEEPEST} deep. Write it with fewer levels.")
