"""From a study file's keys to trails and hypotheses."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

from trailwise.beliefs import Belief
from trailwise.campaigns.result import Campaign
from trailwise.errors import InputError, StudyError, did_you_mean, listing
from trailwise.inference.comparison import compare
from trailwise.inference.memory.orders import Orders, order
from trailwise.inference.prediction.scoring import Scores, held_out
from trailwise.inference.rankings import Comparison, SideBySide
from trailwise.mining.result import Subgroups
from trailwise.study.document import Document, Place
from trailwise.study.formulas import Formulas, space_of
from trailwise.study.paths import Folder, start_of
from trailwise.study.rehearsal import Rehearsal, rehearse
from trailwise.study.schema import LAYOUTS, LinesSection, PrepareSection, TrailsSection
from trailwise.tables import TableFile
from trailwise.tables.lines import read_lines
from trailwise.trails import Trails

_TABLE_KEYS = (*LAYOUTS, "states", "attributes", "table")


@dataclass(frozen=True, eq=False)
class Study:
    """A study file, opened."""

    trails: Trails
    """The trails, after every step of [[prepare]]."""
    hypotheses: Mapping[str, Any]
    """What each formula makes, by name, in the file's order."""
    _options: Mapping[str, Any] = field(repr=False)
    _inputs: tuple[Path, ...] = field(repr=False)
    _search: Mapping[str, Any] = field(repr=False)
    _points: Mapping[str, Any] | None = field(default=None, repr=False)
    _campaign: Mapping[str, Any] = field(default_factory=dict, repr=False)
    _checks: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)

    def on_engine(self, verb: str, engine: str | None = None) -> "Study":
        """With its trails on Spark, if `engine` says so, or else the file's table for that verb."""
        engine = engine or {"compare": self._options, "subgroups": self._search}.get(verb, {}).get("engine")
        return replace(self, trails=self.trails.on_spark()) if engine == "spark" else self

    def compare(self, **options: Any) -> Comparison | SideBySide:
        """`tw.compare` with the file's [compare] keys. Keywords given here take their place."""
        options = {**self._options, **options}
        result: Comparison | SideBySide = compare(self.trails, dict(self.hypotheses), **options)
        return result

    def subgroups(self, **options: Any) -> Subgroups:
        """`tw.subgroups` with the file's [subgroups] keys. `against` may be the name of a hypothesis."""
        from trailwise.mining.discovery import subgroups

        options = {**self._search, **options}
        if isinstance(name := options.get("against"), str):
            if name not in self.hypotheses:
                known = f"They are {listing(self.hypotheses)}." if self.hypotheses else "Define one first."
                hint = did_you_mean(name, self.hypotheses)
                raise StudyError(f"against is {name!r:.100}, but must name a hypothesis. {known}{hint}")
            options["against"] = belief = self.hypotheses[name]
            if isinstance(belief, Belief) and belief.parameters:
                terms = {key: value for key, value in self._options.items() if key != "by"}
                fit = compare(self.trails, {name: belief}, **terms)
                found = subgroups(self.trails, **options | {"against": fit.fitted(name)})
                note = f"'{name}' was first fitted to all of these trails. {fit.profiles.finding}"
                return replace(found, notes=(*found.notes, note))
        return subgroups(self.trails, **options)

    def campaign(self, **options: Any) -> Campaign:
        """`tw.campaign` on all the points of [trails], with the file's [campaign] keys."""
        from trailwise.campaigns.measuring import campaign

        if self._points is None:
            raise StudyError(
                'A campaign needs coordinates. Name them under [trails], as in points = "points.csv".'
            )
        shared = {key: value for key, value in self._points.items() if key in signature(campaign).parameters}
        options = {**self._campaign, **options}
        options["space"] = options.get("space") or shared.get("space")
        return campaign(**shared | options)

    def order(self, **options: Any) -> Orders:
        """`tw.order` with the file's [order] keys."""
        return order(self.trails, **{**self._checks.get("order", {}), **options})

    def held_out(self, **options: Any) -> Scores:
        """`tw.held_out` with the file's [held_out] keys."""
        return held_out(self.trails, dict(self.hypotheses), **{**self._checks.get("held_out", {}), **options})

    def simulate(self, **options: Any) -> Rehearsal:
        """The comparison on trails that are drawn from the hypothesis `belief`, with the [simulate] keys."""
        options = {**self._checks.get("simulate", {}), **options}
        return rehearse(self.trails, self.hypotheses, self._options, **options)

    def reads(self, path: str | PathLike[str]) -> bool:
        """Whether that file is the study file, or one that it names."""
        return Path(path).exists() and any(each.exists() and each.samefile(path) for each in self._inputs)


def load_study(path: str | PathLike[str], data: str | PathLike[str] | None = None) -> Study:
    """Open a study file. Its relative paths start in the folder `data`, or else in its own.

    `load_study("study.toml").compare()` runs it.
    """
    return assemble(Path(path), None if data is None else Path(data), {}, {})


def assemble(
    path: Path | None,
    data: Path | None,
    keys: Mapping[str, Any],
    formulas: Mapping[str, str],
    document: Document | None = None,
) -> Study:
    """A study from a file, from further [trails] keys and formulas, or from both.

    The further ones take the place of the file's, and their paths start in the working directory. A further
    seed is for the whole run, so trails that need none ignore it. A `document` stands for the file's text.
    """
    document = document or (Document.read(path) if path else Document())
    content = document.content()
    if data and not data.is_dir():
        raise StudyError(f"The data folder {data} does not exist. Name the folder that holds the tables.")
    file = document.check(content if path or content else {"trails": {}})
    with document.blame(("folder",)):
        there = Folder(data or start_of(path, file.folder), [path] if path else [])
    here = Folder(Path(), there.named)
    further = Document().check({"trails": {key: keys[key] for key in keys if key != "seed"}}).trails

    # Formulas come before the data, so that a typo in one costs no wait.
    texts = {**file.hypotheses, **formulas}
    defined = Formulas(texts)
    for name, text in texts.items():
        origin, folder = (Document(), here) if name in formulas else (document, there)
        with origin.blame(("hypotheses", name), f"hypothesis {name!r:.100}"):
            defined.define(name, text, folder)
    steps = [_step(document, ("prepare", at), step) for at, step in enumerate(file.prepare)]

    layout = _layout(document, file.trails, further)
    own = {key: value for key, value in file.trails.given().items() if key not in further.given()}
    with document.blame(("trails", "space"), "space"):
        space = {"space": space_of(own.pop("space"), there)} if "space" in own else {}
    with document.blame((), "[trails]" if path else ""):
        try:
            given = space | _keywords(own, there) | _keywords(further.given(), here)
            if "seed" in keys and "seed" in LAYOUTS[layout]:
                given["seed"] = keys["seed"]
            table = given.pop(layout)
            trails = getattr(Trails, f"from_{layout}")(table, **given)
        except InputError as fault:
            if path and not data and not any(each.exists() for each in there.named[1:]) and there.named[1:]:
                raise InputError(f"{fault} If the data are in another folder, name it with --data.") from None
            raise
    for place, method, argument in steps:
        with document.blame(place, method):
            trails = _prepare(trails, method, argument, there)
    options, search = (section.given() if section else {} for section in (file.compare, file.subgroups))
    with document.blame(("campaign", "space"), "space"):
        campaign = _keywords(file.campaign.given(), there) if file.campaign else {}
    points = {"table": table, **given} if layout == "points" else None
    checks = {key: each.given() for key in ("order", "held_out", "simulate") if (each := getattr(file, key))}
    return Study(trails, defined.hypotheses, options, tuple(there.named), search, points, campaign, checks)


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
        if key in _TABLE_KEYS and isinstance(value, str | LinesSection):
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
    if isinstance(argument, str):
        return getattr(trails, method)(argument)
    keywords = argument if isinstance(argument, dict) else _keywords(argument.given(), folder)
    return getattr(trails, method)(**keywords)
