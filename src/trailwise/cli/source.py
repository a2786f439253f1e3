"""The argument and flags that say what to study, shared by the commands that analyse trails."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from trailwise.cli.advice import reworded
from trailwise.cli.options import flag, name_list, switch
from trailwise.errors import InputError, TrailwiseError
from trailwise.wording import without_folders

if TYPE_CHECKING:
    from trailwise.study.loading import Flags
    from trailwise.study.studies import Study

# The fields that say how to read TABLE, each with its keyword of `tw.read`.
_READING = {key: key for key in ("columns", "separator", "encoding", "missing", "sheet", "query")} | {
    "table_format": "format"
}
# The fields whose key of [trails] is the name of another flag.
_RENAMED = {"sequence_attributes": "attributes", "path_separator": "separator"}
_NO_KEYS = (
    "file",
    "hypothesis",
    "data",
    "seed",
    "filter",
    "sample",
    "layout",
    "no_user",
    "no_time",
    *_READING,
)
OF_OTHER_LAYOUTS = ("layout", "source", "target", "count", "steps", "path", "back", "table_format", *_RENAMED)
_OF_POINTS = ("space", "crs", "lat", "lon", "max_accuracy", "max_jump", "max_speed", "min_stay", "outside")
# A name ends at the first = outside parentheses, so near(sigma='1km') alone has none. Nor has step<=2.
_NAMED = re.compile(r"((?:[^=()]|\([^()]*\))*)(?<![<>!])=(?!=)(.*)", re.DOTALL)

_TRAILS = "The trails"
_trails = partial(flag, heading=_TRAILS)
_points = partial(flag, heading="Coordinates")
_layouts = partial(flag, heading="Other layouts")
_reading = partial(flag, heading="How to read TABLE")
Text = str | None
Texts = list[str] | None


@dataclass(frozen=True)
class Source:
    """A study file or a table. A flag that is left out is not passed on."""

    file: Annotated[
        str,
        typer.Argument(
            metavar="STUDY.toml|TABLE", help="A study file, or a table: a path, a glob or a database's URL."
        ),
    ]
    hypothesis: Annotated[
        Texts,
        flag(
            "NAME=FORMULA",
            "Adds a hypothesis, such as \"popular=target('views')\". Repeat it.",
            "-H",
            "--hypothesis",
        ),
    ] = None
    data: Annotated[Path | None, flag("FOLDER", "Where the study file's relative paths start.")] = None
    seed: Annotated[int | None, flag("N", "For whatever is shuffled or drawn. Default: 0.")] = None

    user: Annotated[Text, _trails("COLUMN", "Who moved. Default: user_id.")] = None
    no_user: Annotated[bool, switch("--no-user", "There is no user column.", _TRAILS)] = False
    state: Annotated[Text, _trails("COLUMN", "Where an event took place. Default: event.")] = None
    time: Annotated[Text, _trails("COLUMN", "When it took place, or DATE,CLOCK. Default: timestamp.")] = None
    no_time: Annotated[bool, switch("--no-time", "Take the order of the file.", _TRAILS)] = False
    trail: Annotated[Text, _trails("COLUMN", "Cuts a user's events into trails.")] = None
    max_gap: Annotated[Text, _trails("DURATION", "A longer pause, such as 8h, starts a new trail.")] = None
    ties: Annotated[Text, _trails("RULE", "For equal times: file, break or shuffle.")] = None
    time_format: Annotated[Text, _trails("FORMAT", "How times are written, such as %d/%m/%Y.")] = None
    time_zone: Annotated[Text, _trails("ZONE", "Such as Europe/Berlin. Default: UTC.")] = None
    states: Annotated[Text, _trails("TABLE", "The states, id first, with columns for beliefs.")] = None
    unknown_states: Annotated[Text, _trails("RULE", "For states not in --states: error or drop.")] = None
    letter_case: Annotated[Text, _trails("RULE", "For ids such as Home and home: ignore or keep.")] = None
    self_transitions: Annotated[
        bool | None,
        switch("--self-transitions/--no-self-transitions", "Keep or drop those that stay put.", _TRAILS),
    ] = None
    filter: Annotated[Texts, _trails("SQL", "Keep only such transitions, as in 'hour >= 22'.")] = None
    sample: Annotated[int | None, _trails("N", "Draw users, with at most so many transitions.")] = None

    space: Annotated[Text, _points("FORMULA", "What the states are, such as \"Grid('200m')\".")] = None
    lat: Annotated[Text, _points("COLUMN", "A point's latitude.")] = None
    lon: Annotated[Text, _points("COLUMN", "A point's longitude.")] = None
    crs: Annotated[Text, _points("NAME", "The projection of coordinates that are not degrees.")] = None
    outside: Annotated[Text, _points("RULE", "For a point in no state: break the trail, or skip.")] = None
    max_accuracy: Annotated[Text, _points("LENGTH", "Drop less accurate points, such as 10m.")] = None
    accuracy: Annotated[Text, _points("COLUMN", "A point's accuracy, in metres.")] = None
    max_jump: Annotated[Text, _points("LENGTH", "A longer step starts a new trail.")] = None
    max_speed: Annotated[Text, _points("SPEED", "A faster step, such as 50km/h, does too.")] = None
    min_stay: Annotated[Text, _points("DURATION", "Go from stop to stop. A stop lasts so long.")] = None
    stay_radius: Annotated[Text, _points("LENGTH", "How far a stop may stray. Default: 100m.")] = None

    layout: Annotated[
        Literal["events", "points", "transitions", "paths", "sequences", "wide", "matrix"] | None,
        _layouts(
            "LAYOUT", "events, points, transitions, paths, sequences, wide or matrix. Default: implied."
        ),
    ] = None
    source: Annotated[Text, _layouts("COLUMN", "Where a transition starts: an id, or LAT,LON.")] = None
    target: Annotated[Text, _layouts("COLUMN", "Where it ends.")] = None
    count: Annotated[Text, _layouts("COLUMN", "How often it happened.")] = None
    steps: Annotated[Text, _layouts("FIRST:LAST", "The columns of a wide table that hold states.")] = None
    path: Annotated[Text, _layouts("COLUMN", "Holds a whole trail in each cell, as in a > b > c.")] = None
    path_separator: Annotated[Text, _layouts("TEXT", "What stands between the states of a path.")] = None
    back: Annotated[Text, _layouts("TEXT", "What marks a back click in a path, such as '<'.")] = None
    sequence_attributes: Annotated[Text, _layouts("TABLE", "One row for each of the sequences.")] = None

    columns: Annotated[Text, _reading("A,B,C", "The columns' names, if it has no header.")] = None
    separator: Annotated[Text, _reading("CHARACTER", "What separates its fields; \\t is a tab.")] = None
    encoding: Annotated[Text, _reading("NAME", "Such as cp1252. Default: UTF-8.")] = None
    missing: Annotated[Texts, _reading("TEXT", "What marks a missing value. Repeat it.")] = None
    sheet: Annotated[Text, _reading("A,B", "A workbook's sheet, several, or a pattern.")] = None
    table_format: Annotated[Text, _reading("NAME", "A published format, such as clickstream.")] = None
    query: Annotated[Text, _reading("SQL", "What to read, where it is a database's URL.")] = None

    @cached_property
    def study_file(self) -> Path | None:
        """None for a table. An editor may have saved the study as study.toml.txt, or study.txt."""
        path = Path(self.file)
        if path.suffix.lower() == ".toml":
            return path
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    return path if re.search(rb"(?im)^\W*\[trails\]\s", file.read(1 << 16)) else None
        return None

    def open(self, section: str = "", engine: str | None = None, *, read: bool = True) -> "Study":
        """`section` and `engine` say where the data are read: see `Study.on_engine`."""
        if not self.file:
            raise InputError("The first argument is empty. Name a study file or a table.")
        with self.in_own_words():
            flags = self.flags()
            from trailwise.study.loading import assemble

            study = assemble(self.study_file, self.data, flags).on_engine(section, engine)
            # The data are read here, where a keyword in a message is the trails' and not a belief's.
            if read:
                study.trails.summary  # noqa: B018
        return study

    def flags(self) -> "Flags":
        keys, formulas = self._keys(), self._formulas()
        from trailwise.study.loading import Flags

        steps: list[dict[str, Any]] = [{"filter": condition} for condition in self.filter or ()]
        return Flags(keys, steps + [{"sample": self.sample}] * (self.sample is not None), formulas, self.seed)

    @contextmanager
    def in_own_words(self) -> Iterator[None]:
        try:
            yield
        except TrailwiseError as mistake:
            message = self.reworded(str(mistake))
            is_untold = not (self.study_file or self._given(("state", *OF_OTHER_LAYOUTS, *_OF_POINTS)))
            if is_untold and re.search(r"with --(user|state)\.$", message):
                message += " If its rows are no events, but paths, points or transitions, pass --layout."
            raise TrailwiseError(message) from None

    def reworded(self, message: str, own: Iterable[str] = (), but: Collection[str] = ()) -> str:
        """With flags, or a study file's keys, for keywords. `own` are the command's, and `but` stay."""
        from trailwise.tables.databases import without_passwords

        spelled = {(_READING | _RENAMED).get(each.name, each.name): each.name for each in fields(self)}
        if (self.path or self.back or self.layout == "paths") and "tw.read" not in message:
            spelled["separator"] = "path_separator"
        always = {name: name for name in (*own, "data")}
        # Flags tell how to read TABLE alone, so another file that needs telling needs a study file.
        is_told = self.sheet and "tw.read(path, sheet=" in message
        as_flags = not self.study_file and (
            "tw.read" not in message or (without_passwords(self.file) in message and not is_told)
        )
        names = spelled | always if as_flags else always
        flags = {key: f"--{name.replace('_', '-')}" for key, name in names.items() if key not in but}
        return reworded(message, flags, spelled.keys() - set(but))

    def _given(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def _keys(self) -> dict[str, Any]:
        """The flags as keys of [trails]."""
        given = self._given(each.name for each in fields(self) if each.name not in _NO_KEYS)
        keys = {_RENAMED.get(name, name): value for name, value in given.items()}
        for key, absent in (("user", self.no_user), ("time", self.no_time)):
            if absent and keys.setdefault(key, False) is not False:
                raise InputError(f"--{key} and --no-{key} contradict each other. Give one of them.")
        for key in ("time", "source", "target"):
            if columns := name_list(getattr(self, key)):
                keys[key] = columns if len(columns) > 1 else columns[0]
        if self.study_file:
            for name in self._given(("layout", *_READING)):
                raise InputError(
                    f"--{name.replace('_', '-')} is for a TABLE. With a study file, set it under [trails]."
                )
            return keys
        if self.data:
            raise InputError("--data is for a study file, whose name ends in .toml. Give TABLE's whole path.")
        table = {_READING[name]: value for name, value in self._given(_READING).items()} | {"path": self.file}
        table |= {name: name_list(names) for name, names in self._given(("columns", "sheet")).items()}
        layout = self.layout or _implied_layout(keys, table)
        if layout == "paths" and ">" in (self.separator or ""):
            raise InputError("--separator stands between TABLE's columns. For paths, use --path-separator.")
        return {layout: table, **keys}

    def _formulas(self) -> dict[str, str]:
        formulas: dict[str, str] = {}
        for text in self.hypothesis or ():
            named = _NAMED.fullmatch(text)
            name, formula = named.groups() if named else (without_folders(text), text)
            if (name := name.strip()) in formulas:
                raise InputError(f"Two hypotheses are named {name!r:.100}. Rename one.")
            formulas[name] = formula
        return formulas


def _implied_layout(keys: dict[str, Any], table: dict[str, Any]) -> str:
    if keys.keys() & {"path", "separator", "back"}:
        return "paths"
    if keys.keys() & {"source", "target", "count"} or "format" in table:
        return "transitions"
    if keys.keys() & _OF_POINTS or ("query" not in table and _is_recording(table["path"])):
        return "points"
    return "wide" if "steps" in keys else "sequences" if "attributes" in keys else "events"


def _is_recording(path: str) -> bool:
    """By the first file, which a pattern or an archive may hide."""
    from trailwise.tables import TableFile

    return TableFile(path).files()[0].suffix in (".gpx", ".geojson")
