"""All that one explorer holds: spaces, hypotheses, and the context to see them in."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from trailwise.engines.progress import stage
from trailwise.errors import InputError, StudyError, require_choice
from trailwise.explorer.attributes import attribute_names
from trailwise.explorer.hypotheses import Definitions
from trailwise.explorer.judging import Ruling
from trailwise.explorer.points import Points, has_points
from trailwise.explorer.pois import Poi, PoiLayer
from trailwise.explorer.views import View
from trailwise.mining.result import Subgroups
from trailwise.study.editing import Draft
from trailwise.study.sandbox import require_harmless
from trailwise.study.studies import Study
from trailwise.trails import Trails

_MOST_FILTERS = 6


class Space(NamedTuple):
    """One way to cut the input into states, and the study file that does so."""

    load: Callable[[], Trails]
    draft: Draft


@dataclass(eq=False)
class Workspace:
    title: str
    spaces: Mapping[str, Space]
    """The first is the one to start with."""
    definitions: Definitions
    options: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `compare`."""
    search: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `subgroups`."""
    pois: Mapping[str, PoiLayer] = field(default_factory=dict)
    point_id: str | None = None
    picture: str | None = None

    def __post_init__(self) -> None:
        self._opened_with = list(self.definitions.entries)
        self._wholes: dict[str, View] = {}
        self._filtered: dict[tuple[str, str], View] = {}
        self._found_pois: dict[str, tuple[str | None, list[Poi]]] = {}
        self._descriptions: set[str] = set()
        self._makers: WeakValueDictionary[tuple[str, str], threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def view(self, space: str = "", condition: str = "") -> View:
        """A space, by default the first, under a condition from the page."""
        space, condition = space or next(iter(self.spaces)), condition.strip()
        require_choice("space", space, self.spaces)
        with self._making(space, ""):
            if space not in self._wholes:
                trails = self.spaces[space].load()
                points = Points(trails, self.point_id, self.picture) if has_points(trails) else None
                self._wholes[space] = View(trails, self.options, points)
        whole = self._wholes[space]
        if not condition:
            return whole
        if known := self._filtered.get((space, condition)):
            return known
        if condition not in self._descriptions:
            require_harmless(condition, _columns(whole))
        with self._making(space, condition), stage("Filtering"):
            view = self._filtered.get((space, condition)) or whole.filtered(condition)
            with self._lock:
                self._filtered[space, condition] = view
                for stale in list(self._filtered)[:-_MOST_FILTERS]:
                    del self._filtered[stale]
        return view

    def _making(self, space: str, condition: str) -> threading.Lock:
        """A lock for each view, so that each is made once, and a slow one holds up no other."""
        with self._lock:
            return self._makers.setdefault((space, condition), threading.Lock())

    def propose(self, view: View, name: str, formula: str) -> tuple[Definitions, Ruling]:
        """The hypotheses as they stand, and the ruling with this formula among them. Nothing changes yet."""
        before = self.definitions
        ruling = view.judge.ruling(before.with_formula(name, formula, _columns(view)))
        if name in ruling.problems:
            raise StudyError(ruling.problems[name])
        return before, ruling

    def replace(self, before: Definitions, after: Definitions) -> None:
        """Make an edit count, unless another came first."""
        with self._lock:
            if self.definitions is not before:
                raise StudyError("The hypotheses were changed meanwhile, perhaps in another tab. Try again.")
            self.definitions = after
        for view in (*self._wholes.values(), *self._filtered.values()):
            view.judge.keep_only(after)

    def subgroups(self, view: View, against: str | None) -> Subgroups:
        """Those that differ from everyone or from a hypothesis, by the study's [subgroups] keys."""
        sections = {"compare": self.options, "subgroups": self.search}
        study = Study(view.whole.trails, self.definitions.hypotheses, sections)
        found = study.subgroups(against=against, engine="local")
        # A description may hold the study's own SQL, which the page could not have typed.
        self._descriptions.update(found.table["description"])
        return found

    def pois_of(self, name: str) -> tuple[str | None, list[Poi]]:
        require_choice("The layer", name, self.pois)
        if name not in self._found_pois:
            if (bounds := self.view().bounds) is None:
                raise InputError("Points of interest need a map, and these states have no places.")
            self._found_pois[name] = self.pois[name].within(bounds)
        return self._found_pois[name]

    def study_file(self, space: str = "", condition: str = "", *, judged: bool = True) -> str:
        """The study as it is on the page. `trailwise compare` gives the page's ranking from it."""
        definitions, view = self.definitions, self.view(space, condition)
        draft = self.spaces[space or next(iter(self.spaces))].draft.without_passwords()
        problems = view.judge.ruling(definitions).problems if judged else {}
        if condition.strip():
            draft = draft.with_step({"filter": condition.strip()})
        written: dict[str, str | None] = dict.fromkeys([*definitions.entries, *self._opened_with])
        notes = []
        for name, entry in definitions.entries.items():
            lost = entry.uses & {each for each in definitions.entries if written[each] is None}
            formula = entry.written
            if name in problems or lost or formula is None:
                why = "does not fit these trails" if name in problems else "needs what was made in Python"
                notes.append(f"Left out, as it {why}: {name} = {entry.shown}")
            else:
                written[name] = formula
        draft = draft.with_hypotheses(written)
        if by := self.options.get("by"):
            draft = draft.with_keys("compare", {"by": None})
            notes.append(f"Left out of [compare], as the page has one ranking: by = {by!r}")
        if (against := self.search.get("against")) and not written.get(against):
            draft = draft.with_keys("subgroups", {"against": None})
        return (draft.with_note("\n".join(notes)) if notes else draft).text


def _columns(view: View) -> list[str]:
    """All that SQL from the page may name."""
    return [*view.trails._plan.horizons, *attribute_names(view.trails), *view.states.frame.columns]
