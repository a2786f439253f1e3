"""The argument and flags that say what to study, shared by the commands that analyse trails."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from trailwise.cli.advice import reworded, with_keys
from trailwise.errors import InputError, TrailwiseError, listing
from trailwise.wording import without_folders

if TYPE_CHECKING:
    from trailwise.study.loading import Study

_READING = ("columns", "separator", "encoding", "missing", "query")
_NO_KEYS = ("path", "hypothesis", "data", "layout", "no_user", "no_time", *_READING)
_OF_POINTS = ("space", "crs", "lat", "lon", "max_accuracy", "max_jump", "max_speed", "min_stay")
# Any verb may ask for these keys of the trails, and no belief has a keyword of their name.
_OF_TRAILS_ALONE = ("user", "trail", "time", "max_gap", "time_zone", "states", "self_transitions")
# A name ends at the first = outside parentheses, so near(sigma='1km') alone has none. Nor has step<=2.
_NAMED = re.compile(r"((?:[^=()]|\([^()]*\))*)(?<![<>!])=(?!=)(.*)", re.DOTALL)


def _flag(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


@dataclass(frozen=True)
class Source:
    """A study file or a table. A flag that is left out is not passed on."""

    path: Annotated[
        str,
        typer.Argument(
            metavar="STUDY.toml|TABLE", help="A study file, or a table (a path, a glob or a URL)."
        ),
    ]
    hypothesis: Annotated[
        list[str] | None,
        _flag(
            "NAME=FORMULA",
            "A hypothesis, such as \"popular=target('views')\". Repeat it.",
            "-H",
            "--hypothesis",
        ),
    ] = None
    data: Annotated[Path | None, _flag("FOLDER", "Where the study file's relative paths start.")] = None
    seed: Annotated[int | None, _flag("N", "For whatever is shuffled or sampled.")] = None
    layout: Annotated[
        Literal["events", "points", "transitions", "sequences", "wide"] | None,
        _flag(
            "LAYOUT", "events, points, transitions, sequences or wide. Default: as TABLE and the flags imply."
        ),
    ] = None
    user: Annotated[str | None, _flag("COLUMN", "Who moved.")] = None
    no_user: Annotated[bool, typer.Option("--no-user", help="There is no user column.")] = False
    state: Annotated[str | None, _flag("COLUMN", "Where an event took place.")] = None
    time: Annotated[str | None, _flag("COLUMN", "When it took place.")] = None
    no_time: Annotated[bool, typer.Option("--no-time", help="Take the order of the file.")] = False
    trail: Annotated[str | None, _flag("COLUMN", "Cuts a user's events into trails.")] = None
    max_gap: Annotated[str | None, _flag("DURATION", "A longer pause, such as 8h, starts a new trail.")] = (
        None
    )
    ties: Annotated[str | None, _flag("RULE", "For equal times: file, break or shuffle.")] = None
    time_format: Annotated[str | None, _flag("FORMAT", "How times are written, such as %d/%m/%Y.")] = None
    time_zone: Annotated[str | None, _flag("ZONE", "Such as Europe/Berlin.")] = None
    space: Annotated[str | None, _flag("FORMULA", "The states of coordinates, such as \"Grid('200m')\".")] = (
        None
    )
    crs: Annotated[str | None, _flag("NAME", "The projection of coordinates that are not degrees.")] = None
    lat: Annotated[str | None, _flag("COLUMN", "A point's latitude.")] = None
    lon: Annotated[str | None, _flag("COLUMN", "A point's longitude.")] = None
    max_accuracy: Annotated[str | None, _flag("LENGTH", "Drop less accurate points, such as 10m.")] = None
    accuracy: Annotated[str | None, _flag("COLUMN", "A point's accuracy, in metres.")] = None
    max_jump: Annotated[str | None, _flag("LENGTH", "A longer step starts a new trail.")] = None
    max_speed: Annotated[str | None, _flag("SPEED", "A faster step, such as 50km/h, does too.")] = None
    min_stay: Annotated[str | None, _flag("DURATION", "Go from stop to stop. A stop lasts so long.")] = None
    stay_radius: Annotated[str | None, _flag("LENGTH", "How far a stop may stray. Default: 100m.")] = None
    source: Annotated[str | None, _flag("COLUMN", "Where a transition starts: an id, or LAT,LON.")] = None
    target: Annotated[str | None, _flag("COLUMN", "Where it ends.")] = None
    count: Annotated[str | None, _flag("COLUMN", "How often a transition happened.")] = None
    steps: Annotated[str | None, _flag("FIRST:LAST", "The columns of a wide table that hold states.")] = None
    attributes: Annotated[
        str | None, _flag("TABLE", "One row for each of the sequences.", "--sequence-attributes")
    ] = None
    states: Annotated[str | None, _flag("TABLE", "The states, id first, with columns for beliefs.")] = None
    unknown_states: Annotated[str | None, _flag("RULE", "For states not in --states: error or drop.")] = None
    self_transitions: Annotated[
        bool | None,
        typer.Option(
            "--self-transitions/--no-self-transitions",
            help="Keep or drop transitions that stay put.",
            show_default=False,
        ),
    ] = None
    columns: Annotated[str | None, _flag("A,B,C", "Column names, for a TABLE without a header.")] = None
    separator: Annotated[str | None, _flag("CHARACTER", "What separates TABLE's fields; \\t is a tab.")] = (
        None
    )
    encoding: Annotated[str | None, _flag("NAME", "TABLE's encoding, such as cp1252.")] = None
    missing: Annotated[list[str] | None, _flag("TEXT", "What marks a missing value in TABLE. Repeat it.")] = (
        None
    )
    query: Annotated[str | None, _flag("SQL", "What to read, where TABLE is a database's URL.")] = None

    @property
    def is_study(self) -> bool:
        return self.path.lower().endswith(".toml")

    def open(self, verb: str = "", engine: str | None = None, *, read: bool = True) -> "Study":
        """`verb` and `engine` say where the data are read: see `Study.on_engine`."""
        if not self.path:
            raise InputError("The first argument is empty. Name a study file or a table.")
        with self.in_own_words():
            keys = self._keys()
        formulas = self._formulas()
        from trailwise.study.loading import assemble

        with self.in_own_words():
            study = assemble(Path(self.path) if self.is_study else None, self.data, keys, formulas)
            study = study.on_engine(verb, engine)
            # The data are read here, where a keyword in a message is the trails' and not a belief's.
            if read:
                study.trails.summary  # noqa: B018
        return study

    @contextmanager
    def in_own_words(self, further: Iterable[str] = ()) -> Iterator[None]:
        """Word a mistake in the input with flags, or with a study file's keys."""
        try:
            yield
        except InputError as mistake:
            from trailwise.tables.databases import without_passwords

            names = [*further, *(each.name for each in fields(self) if each.name not in ("path", "data"))]
            message = str(mistake)
            # Flags tell how to read TABLE alone, so another file that needs telling needs a study file.
            is_of_table = "tw.read" not in message or without_passwords(self.path) in message
            as_flags = not self.is_study and is_of_table
            raise InputError(reworded(message, names, as_flags=as_flags)) from None

    def _given(self, names: Any) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def _keys(self) -> dict[str, Any]:
        """The flags as keys of [trails]."""
        keys = self._given(each.name for each in fields(self) if each.name not in _NO_KEYS)
        for key, absent in (("user", self.no_user), ("time", self.no_time)):
            if absent and keys.setdefault(key, False) is not False:
                raise InputError(f"--{key} and --no-{key} contradict each other. Give one of them.")
        for end in ("source", "target"):
            if self.space and keys.get(end, "").count(",") == 1:
                keys[end] = [name.strip() for name in keys[end].split(",")]
        if self.is_study:
            for flag in self._given(("layout", *_READING)):
                raise InputError(f"--{flag} is for a TABLE. With a study file, set it under [trails].")
            return keys
        if self.data:
            raise InputError("--data is for a study file, whose name ends in .toml. Give TABLE's whole path.")
        table = {"path": self.path, **self._given(_READING)}
        if self.columns is not None:
            table["columns"] = [name.strip() for name in self.columns.split(",")]
        return {self.layout or _implied_layout(keys, table): table, **keys}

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
    if keys.keys() & {"source", "target", "count"}:
        return "transitions"
    if keys.keys() & _OF_POINTS or ("query" not in table and _is_recording(table["path"])):
        return "points"
    return "wide" if "steps" in keys else "sequences" if "attributes" in keys else "events"


def _is_recording(path: str) -> bool:
    """By the first file, which a pattern or an archive may hide."""
    from trailwise.tables import TableFile

    return TableFile(path).files()[0].suffix in (".gpx", ".geojson")


def _too_many(arguments: list[str]) -> str:
    """A shell turns a pattern into its files, and cuts a value at its spaces."""
    from trailwise.tables.databases import without_passwords

    given = listing([without_passwords(each) for each in arguments], 3)
    fault = f"Give one study file or table, but there are {len(arguments):,}: {given}."
    if not all(map(os.path.isfile, arguments)):
        return f"{fault} Put a name, a pattern or a formula in quotes if it has spaces or a *."
    start = os.path.commonprefix(arguments)  # noqa: RUF071 - by letters is meant
    end = os.path.commonprefix([each[len(start) :][::-1] for each in arguments])[::-1]  # noqa: RUF071
    pattern = f"{start}*{end}" if start and end else "logs/*.csv"
    return f'{fault} To read several files as one table, put their pattern in quotes, as in "{pattern}".'


def takes_source(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of `Source` as flags, and pass them to the command as its first parameter."""
    shared = inspect.signature(Source).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @wraps(command)
    def with_flags(context: typer.Context, **flags: Any) -> None:
        source = Source(**{name: flags.pop(name) for name in shared})
        if context.args:
            raise InputError(_too_many([source.path, *context.args]))
        try:
            command(source, **flags)
        except TrailwiseError as mistake:
            message = with_keys(str(mistake), _OF_TRAILS_ALONE, as_flags=not source.is_study)
            raise TrailwiseError(message) from None

    first = list(shared.values())
    context = inspect.Parameter("context", first[0].kind, annotation=typer.Context)
    parameters = [context, *first[:3], *own, *first[3:]]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_flags
