"""From a study file's keys to trails and hypotheses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from trailwise.errors import InputError, StudyError, listing
from trailwise.study.document import Document, Place
from trailwise.study.formulas import Formulas, space_of
from trailwise.study.paths import Folder, start_of
from trailwise.study.schema import LAYOUTS, TABLE_KEYS, LinesSection, PrepareSection, TrailsSection
from trailwise.study.studies import Study
from trailwise.tables import TableFile
from trailwise.tables.lines import read_lines
from trailwise.trails import Trails

_QUESTIONS = ("compare", "subgroups", "order", "held_out", "simulate")


@dataclass(frozen=True)
class Flags:
    """What a command line adds to a study file, or puts in place of its keys.

    Their paths start in the working directory.
    """

    keys: Mapping[str, Any] = field(default_factory=dict)
    """Of [trails]."""
    steps: Sequence[dict[str, Any]] = ()
    """Of [[prepare]]. They come after the file's."""
    formulas: Mapping[str, str] = field(default_factory=dict)
    seed: int | None = None
    """For the whole run, so trails that need none ignore it."""


def load_study(path: str | PathLike[str], data: str | PathLike[str] | None = None) -> Study:
    """Open a study file. Its relative paths start in the folder `data`, or else in its own.

    `load_study("study.toml").compare()` runs it.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"load_study takes the path of a study file, not a {type(path).__name__}.")
    folder = None if data is None else Path(data).expanduser()
    return assemble(Path(path).expanduser(), folder, Flags())


def assemble(path: Path | None, data: Path | None, flags: Flags, document: Document | None = None) -> Study:
    """A study from a file, from flags, or from both. A `document` stands for the file's text."""
    document = document or (Document.read(path) if path else Document())
    content = document.content()
    if data and not data.is_dir():
        raise StudyError(f"The data folder {data} does not exist. Name the folder that holds the tables.")
    file = document.check(content if path or content else {"trails": {}})
    with document.blame(("folder",)):
        there = Folder(data or start_of(path, file.folder), [path] if path else [])
    here = Folder(Path(), there.named)
    further = Document().check({"trails": dict(flags.keys), "prepare": list(flags.steps)})

    # Formulas come before the data, so that a typo in one costs no wait.
    texts = {**file.hypotheses, **flags.formulas}
    defined = Formulas(texts)
    for name, text in texts.items():
        origin, folder = (Document(), here) if name in flags.formulas else (document, there)
        with origin.blame(("hypotheses", name), f"hypothesis {name!r:.100}"):
            defined.define(name, text, folder)
    steps = [
        (origin, *_step(origin, ("prepare", at), step))
        for origin, each in ((document, file), (Document(), further))
        for at, step in enumerate(each.prepare)
    ]

    layout = _layout(document, file.trails, further.trails)
    own = {key: value for key, value in file.trails.given().items() if key not in flags.keys}
    with document.blame(("trails", "space"), "space"):
        space = {"space": space_of(own.pop("space"), there)} if "space" in own else {}
    with document.blame((), "[trails]" if path else ""):
        try:
            given = space | _keywords(own, there) | _keywords(further.trails.given(), here)
            if flags.seed is not None and "seed" in LAYOUTS[layout]:
                given["seed"] = flags.seed
            table = given.pop(layout)
            trails = getattr(Trails, f"from_{layout}")(table, **given)
        except InputError as fault:
            if path and not data and there.named[1:] and not any(each.exists() for each in there.named[1:]):
                raise InputError(f"{fault} If the data are in another folder, name it with data=.") from None
            raise
    for origin, place, method, argument in steps:
        with origin.blame(place, method):
            trails = _prepare(trails, method, argument, there)

    sections = {name: section.given() for name in _QUESTIONS if (section := getattr(file, name))}
    with document.blame(("campaign", "space"), "space"):
        sections["campaign"] = _keywords(file.campaign.given(), there) if file.campaign else {}
    points = {"table": table, **given} if layout == "points" else None
    return Study(trails, defined.hypotheses, sections, tuple(there.named), path, data, points)


def _layout(document: Document, section: TrailsSection, further: TrailsSection) -> str:
    keys = section.given() | further.given()
    layouts = [key for key in keys if key in LAYOUTS]
    if len(layouts) != 1:
        has = f"It has {listing(layouts)}." if layouts else 'Add, for example, events = "visits.csv".'
        raise document.fault(("trails",), f"[trails] needs exactly one of {listing(LAYOUTS)}. {has}")
    (layout,) = layouts
    for key in keys:
        if key != layout and key not in LAYOUTS[layout]:
            homes = " or ".join(name for name in LAYOUTS if key in LAYOUTS[name])
            origin = Document() if key in further.given() else document
            raise origin.fault(("trails", key), f"{key} goes with {homes}, not with {layout}.")
    if layout == "wide" and "steps" not in keys:
        raise document.fault(("trails", "wide"), 'A wide table needs steps, such as "Jan:Dec".')
    return layout


def _keywords(given: Mapping[str, Any], folder: Folder) -> dict[str, Any]:
    """The Python value of each key."""
    values = {}
    for key, value in given.items():
        if key in TABLE_KEYS and isinstance(value, str | LinesSection):
            options = {"path": value} if isinstance(value, str) else value.given()
            options["path"] = folder.resolve(options["path"])
            value = read_lines(**options) if key == "sequences" else TableFile(**options)
        if key == "space":
            value = space_of(value, folder)
        # TOML has no None.
        values[key] = None if key in ("user", "time") and value is False else value
    return values


def _step(document: Document, place: Place, step: PrepareSection) -> tuple[Place, str, Any]:
    methods = step.given()
    if len(methods) != 1:
        raise document.fault(
            (*place, *list(methods)[:1]),
            f"Each [[prepare]] takes exactly one of {listing(PrepareSection.model_fields)}, "
            f"but number {int(place[-1]) + 1} has {listing(methods) or 'none'}. "
            "Give each its own [[prepare]].",
        )
    ((method, argument),) = methods.items()
    return (*place, method), method, argument


def _prepare(trails: Trails, method: str, argument: Any, folder: Folder) -> Any:
    if argument is True:
        return getattr(trails, method)()
    if isinstance(argument, str | int):
        return getattr(trails, method)(argument)
    keywords = argument if isinstance(argument, dict) else _keywords(argument.given(), folder)
    return getattr(trails, method)(**keywords)
