"""An opened study: its trails, its hypotheses, and a method for each question."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from html import escape
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

from trailwise.campaigns.result import Campaign
from trailwise.errors import InputError, StudyError, did_you_mean, listing
from trailwise.inference.comparison import compare
from trailwise.inference.funnels import Funnel, funnel
from trailwise.inference.hypotheses import with_baselines
from trailwise.inference.memory.orders import Orders, order
from trailwise.inference.prediction.scoring import Scores, held_out
from trailwise.inference.rankings import Comparison, SideBySide
from trailwise.inference.simulation.drawing import simulate
from trailwise.mining.result import Subgroups
from trailwise.study.simulation import Simulation, compare_simulated
from trailwise.trails import Trails
from trailwise.units import is_number
from trailwise.wording import counted, plain, short_formula


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """What `load_study` gives. Each method takes the keys of its section, and keywords take their place."""

    trails: Trails
    """The trails, after every step of [[prepare]]."""
    hypotheses: Mapping[str, Any]
    """What each formula makes, by name, in the file's order."""
    _sections: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    _inputs: tuple[Path, ...] = ()
    _path: Path | None = None
    _data: Path | None = None
    """These two are the arguments of `load_study`."""
    _points: Mapping[str, Any] | None = None
    """The keywords of `Trails.from_points`, where the trails are made by that."""

    def compare(self, **options: Any) -> Comparison | SideBySide:
        """`tw.compare` on the study's trails and hypotheses."""
        result: Comparison | SideBySide = compare(
            self.trails, dict(self.hypotheses), **self._keys("compare", options)
        )
        return result

    def subgroups(self, **options: Any) -> Subgroups:
        """`tw.subgroups`, where `against` may be the name of a hypothesis.

        `confirm=0.5` keeps that share of the users out of the search, and tests on them what was found.
        """
        from trailwise.mining.discovery import subgroups

        options = self._keys("subgroups", options)
        searched, fresh, notes = self, None, list[str]()
        if (share := options.pop("confirm", None)) is not None:
            if not is_number(share) or not 0 < share < 1:
                raise InputError(f"confirm is {share!r:.100}, but must be a share of the users, such as 0.5.")
            explored, fresh = self.trails.split(1 - share, options.get("seed", 0))
            searched = replace(self, trails=explored)
        if isinstance(options.get("against"), str):
            options["against"], notes = searched._fitted("against", options["against"])
        found = subgroups(searched.trails, **options)
        if fresh is not None and len(found.table):
            found = found.confirm(fresh)
            users = counted(searched.trails.summary.users or 0, "user")
            notes.append(f"The search was among {users}. All figures here are those of the others.")
        return replace(found, notes=(*found.notes, *notes))

    def order(self, **options: Any) -> Orders:
        """`tw.order` on the study's trails."""
        return order(self.trails, **self._keys("order", options))

    def held_out(self, **options: Any) -> Scores:
        """`tw.held_out` on the study's trails and hypotheses."""
        return held_out(self.trails, dict(self.hypotheses), **self._keys("held_out", options))

    def funnel(self) -> Funnel:
        """`tw.funnel` on the study's trails."""
        return funnel(self.trails)

    def simulate(self, **options: Any) -> Simulation:
        """The comparison on trails that `tw.simulate` draws from the hypothesis named `belief`."""
        options = self._keys("simulate", options)
        name = options.pop("belief", None)
        truth, notes = self._fitted("belief", name)
        trails = simulate(truth, self.trails, **options)
        keys = self._keys("compare", {"by": None})
        result = compare_simulated(trails, self.hypotheses, keys, name, options.get("kappa"), notes)
        return Simulation(trails, truth, result)

    def campaign(self, **options: Any) -> Campaign:
        """`tw.campaign` on all the points of [trails]."""
        from trailwise.campaigns.measuring import campaign

        if self._points is None:
            raise StudyError(
                'A campaign needs coordinates. Name them under [trails], as in points = "points.csv".'
            )
        shared = {key: value for key, value in self._points.items() if key in signature(campaign).parameters}
        options = self._keys("campaign", options)
        options["space"] = options.get("space") or shared.get("space")
        return campaign(**shared | options)

    def on_engine(self, section: str, engine: str | None = None) -> "Study":
        """With its trails on Spark, if `engine` says so, or else that section of the file."""
        engine = engine or self._keys(section, {}).get("engine")
        return replace(self, trails=self.trails.on_spark()) if engine == "spark" else self

    def reads(self, path: str | PathLike[str]) -> bool:
        """Whether that file is the study file, or one that it names."""
        return Path(path).exists() and any(each.exists() and each.samefile(path) for each in self._inputs)

    def _keys(self, section: str, options: Mapping[str, Any]) -> dict[str, Any]:
        return {**self._sections.get(section, {}), **options}

    def _fitted(self, key: str, name: Any) -> tuple[Any, list[str]]:
        """The hypothesis that a key names, with estimates for any parameters, and a note on those."""
        known = with_baselines(self.trails, dict(self.hypotheses))
        if not isinstance(name, str) or name not in known:
            given = "is missing" if name is None else f"is {name!r:.100}"
            hint = did_you_mean(str(name or ""), known)
            raise StudyError(f"{key} {given}, but must name a hypothesis. They are {listing(known)}.{hint}")
        if not (hypothesis := known[name]).parameters:
            return hypothesis, []
        fit = compare(self.trails, {name: hypothesis}, **self._keys("compare", {"by": None}))
        return fit.fitted(name), [f"'{name}' was first fitted to the observed trails. {fit.profiles.finding}"]

    def __repr__(self) -> str:
        return f"{self.trails!r}\n\n{self._formulas()}"

    def _repr_html_(self) -> str:
        return f"{self.trails._repr_html_()}<pre>{escape(self._formulas())}</pre>"

    def _formulas(self) -> str:
        lines = [plain(f"  {name} = {short_formula(repr(each))}") for name, each in self.hypotheses.items()]
        return "\n".join(["Hypotheses", *lines]) if lines else "No hypotheses yet."
