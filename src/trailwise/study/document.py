"""A study file's text: read as TOML, checked against the schema, with faults traced to their lines."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from trailwise.errors import LimitError, StudyError, TrailwiseError, did_you_mean, listing
from trailwise.study.schema import VERSION, Section, StudyFile
from trailwise.study.syntax import CURLY_QUOTES

LARGEST = 1_000_000
_TABLE_ENDINGS = {".csv", ".tsv", ".parquet", ".jsonl", ".xlsx", ".gpx", ".geojson", ".gz", ".zip"}
_MOST_DOTS = 2_000
_LINES_TRIED = 30
_LONGEST_TRACED = 50_000

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Document:
    """`name` is what messages call it. Without a name, as for flags, they name no place."""

    name: str = ""
    text: str = ""

    @classmethod
    def read(cls, path: Path) -> "Document":
        if path.suffix.lower() in _TABLE_ENDINGS:
            raise StudyError(
                f"{path} is a table, and no study file. Make trails of it, as with tw.Trails.from_events, or "
                "name it under [trails] in a study file."
            )
        try:
            with path.open(encoding="utf-8-sig") as file:
                text = file.read(LARGEST + 1)
        except OSError as fault:
            raise StudyError(f"The study file {path} cannot be read: {fault.strerror}.") from None
        except UnicodeDecodeError:
            raise StudyError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
        if len(text) > LARGEST:
            raise LimitError(f"{path} has over {LARGEST:,} characters. Keep data in files that it names.")
        return cls(str(path), text)

    def content(self) -> dict[str, Any]:
        too_deep = LimitError(f"{self.name} nests lists or tables too deeply to be a study file.")
        # The parser's work is quadratic in the parts of a dotted key.
        if any(line.partition("=")[0].count(".") > _MOST_DOTS for line in self.text.split("\n")):
            raise too_deep
        try:
            content = tomllib.loads(self.text)
        except RecursionError:
            raise too_deep from None
        except ValueError as fault:
            advice = _toml_advice(str(fault), self.text)
            raise StudyError(f"{self.name} is not valid TOML: {fault}.{advice}") from None
        version = content.get("version")
        if isinstance(version, int) and version > VERSION:
            raise self.fault(
                ("version",),
                f"The file is of version {version}, and this trailwise reads up to version {VERSION}. "
                "Upgrade trailwise.",
            )
        return content

    def check(self, content: dict[str, Any]) -> StudyFile:
        self._refuse_unknown_keys(content, StudyFile, ())
        try:
            return StudyFile.model_validate(content)
        except ValidationError as faults:
            # Every branch of a union reports. The one that got furthest is the one that was meant.
            raise self._misfit(content, max((each["loc"] for each in faults.errors()), key=len)) from None

    def fault(self, place: Place, message: str) -> StudyError:
        return StudyError(self._where(place) + message)

    @contextmanager
    def blame(self, place: Place, subject: str = "") -> Iterator[None]:
        """Put the place, and the subject, before the message of a user's mistake."""
        try:
            yield
        except TrailwiseError as fault:
            subject = "" if str(fault).startswith(subject) else subject
            fault.args = (f"{self._where(place, subject)}{fault}",)
            raise

    def _where(self, place: Place, subject: str = "") -> str:
        line = self._line(place)
        parts = [part for part in (self.name, line and f"line {line}", subject) if part]
        return ", ".join(parts) + ": " if parts else ""

    def _line(self, place: Place) -> int | None:
        """The parser keeps no positions, so find the last line that names the key and has none before it."""
        if len(self.text) > _LONGEST_TRACED:
            return None
        keys = [key for key in place if isinstance(key, str)]
        lines, found = self.text.split("\n"), None
        naming = [at for at, line in enumerate(lines) if keys and keys[-1] in line.partition("#")[0]]
        for at in naming[:_LINES_TRIED]:
            with suppress(ValueError):
                if _holds(tomllib.loads("\n".join(lines[:at])), place):
                    return found
                found = at + 1
        return found if len(naming) <= _LINES_TRIED else None

    def _refuse_unknown_keys(self, content: object, section: type[Section], place: Place) -> None:
        if isinstance(content, list):
            for index, item in enumerate(content):
                if isinstance(item, dict):
                    self._refuse_unknown_keys(item, section, (*place, index))
        elif isinstance(content, dict):
            for key, value in content.items():
                if key not in section.model_fields:
                    message = f"{_title(place)} has no key {key!r:.100}.{_key_advice(key, section)}"
                    raise self.fault((*place, key), message)
                if inner := _inner(section, key):
                    self._refuse_unknown_keys(value, inner, (*place, key))

    def _misfit(self, content: Any, trace: Place) -> StudyError:
        """Follow Pydantic's trace, which also names the branches of unions, to the key at fault."""
        section: type[Section] | None = StudyFile
        place: Place = ()
        must_be = None
        for key in trace:
            if section and isinstance(content, dict) and key in section.model_fields:
                must_be = section.model_fields[str(key)].description
                if key not in content:
                    return self.fault(place, f"{_title(place)} needs {key!r}: {must_be}.")
                section = _inner(section, str(key))
            elif not _holds(content, (key,)):
                continue
            place, content = (*place, key), content[key]
        name = next(key for key in reversed(place) if isinstance(key, str))
        if place[0] == "hypotheses" and len(place) > 1:
            must_be = "a formula in quotes"
            if isinstance(content, dict):
                must_be += ". A name with a dot in it needs quotes too"
        verb = "holds" if isinstance(place[-1], int) else "is"
        return self.fault(place, f"{name} {verb} {content!r:.100}, but must be {must_be}.")


def _holds(content: Any, place: Place) -> bool:
    for key in place:
        in_list = isinstance(content, list) and isinstance(key, int) and key < len(content)
        if not (in_list or (isinstance(content, dict) and key in content)):
            return False
        content = content[key]
    return True


def _inner(section: type[Section], key: str) -> type[Section] | None:
    """The section that a key's value can be."""
    annotation = section.model_fields[key].annotation
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)


def _title(place: Place) -> str:
    keys = [key for key in place if isinstance(key, str)]
    if not keys:
        return "The study"
    return "[[prepare]]" if keys == ["prepare"] else f"[{keys[0]}]" if len(keys) == 1 else repr(keys[-1])


def _key_advice(key: str, section: type[Section]) -> str:
    if (usual := key.lower().replace("-", "_").replace(" ", "_")) in section.model_fields:
        return f" Write {usual!r}: keys are in lower case, with _ between words."
    for name in StudyFile.model_fields:
        inner = _inner(StudyFile, name)
        if inner and key in inner.model_fields and not issubclass(inner, section):
            return f" It belongs under {_title((name,))}."
    if key in StudyFile.model_fields and section is not StudyFile:
        return " It belongs at the top of the file, before any section."
    return did_you_mean(key, section.model_fields) or f" Its keys are {listing(section.model_fields, 30)}."


def _toml_advice(fault: str, text: str) -> str:
    number = re.search(r"at line (\d+)", fault)
    line = text.split("\n")[int(number[1]) - 1].partition("#")[0] if number else ""
    if "\N{NO-BREAK SPACE}" in line:
        return " That line has a no-break space, as text copied from a web page can. Retype its spaces."
    if line.startswith("```"):
        return " Remove the lines of backticks, which only mark code on a web page."
    if any(quote in line for quote in CURLY_QUOTES):
        return ' That line has curly quotes. Retype them as straight ones, as in state = "poi".'
    if "Invalid value" in fault:
        return ' Text needs straight quotes, as in state = "poi", and true and false are in lower case.'
    if "Expected '='" in fault:
        return ' A line is key = value, and a name with spaces needs quotes: "popular nearby" = "...".'
    if "'\\'" in fault or "hex value" in fault:
        return " Write a path with forward slashes."
    if "overwrite" in fault or "twice" in fault:
        return " A key or a section appears twice."
    return ""
