"""Why do people go where they go? Bayesian comparison of hypotheses about trails.

>>> import trailwise as tw
>>> from trailwise import beliefs as b
>>> trails = tw.Trails.from_sequences([["a", "a", "a", "b", "b", "b"]] * 20)
>>> result = tw.compare(trails, {"stay or go": 3 * b.stay() + b.uniform()})
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trailwise import beliefs as beliefs
    from trailwise import datasets as datasets
    from trailwise import geo as geo
    from trailwise import sensing as sensing
    from trailwise.beliefs.parameters import between as between
    from trailwise.campaigns.measuring import campaign as campaign
    from trailwise.errors import ServiceError as ServiceError
    from trailwise.errors import TrailwiseError as TrailwiseError
    from trailwise.explorer.launching import explore as explore
    from trailwise.inference.comparison import compare as compare
    from trailwise.inference.dirichlet.matrices import evidence as evidence
    from trailwise.inference.funnels import Funnel as Funnel
    from trailwise.inference.funnels import funnel as funnel
    from trailwise.inference.groups.definitions import group as group
    from trailwise.inference.groups.definitions import mixed as mixed
    from trailwise.inference.groups.definitions import split as split
    from trailwise.inference.memory.orders import Orders as Orders
    from trailwise.inference.memory.orders import order as order
    from trailwise.inference.prediction.scoring import Scores as Scores
    from trailwise.inference.prediction.scoring import held_out as held_out
    from trailwise.inference.profiles import Profiles as Profiles
    from trailwise.inference.rankings import Comparison as Comparison
    from trailwise.inference.rankings import Explanation as Explanation
    from trailwise.inference.rankings import SideBySide as SideBySide
    from trailwise.inference.simulation.drawing import simulate as simulate
    from trailwise.mining.discovery import subgroups as subgroups
    from trailwise.mining.result import Subgroups as Subgroups
    from trailwise.report.maps.subjects import map_belief as map_belief
    from trailwise.report.maps.subjects import map_explanation as map_explanation
    from trailwise.report.maps.subjects import map_subgroup as map_subgroup
    from trailwise.report.maps.subjects import map_visits as map_visits
    from trailwise.study.loading import load_study as load_study
    from trailwise.study.studies import Study as Study
    from trailwise.tables import read as read
    from trailwise.trails import Trails as Trails

# Names load on first use, so that `trailwise --help` does not wait for NumPy, Polars and Numba.
_ROOMS = ("beliefs", "datasets", "geo", "sensing")
_HOMES = {
    "Comparison": "inference.rankings",
    "Explanation": "inference.rankings",
    "ServiceError": "errors",
    "Subgroups": "mining.result",
    "Trails": "trails",
    "TrailwiseError": "errors",
    "between": "beliefs.parameters",
    "campaign": "campaigns.measuring",
    "Orders": "inference.memory.orders",
    "order": "inference.memory.orders",
    "Scores": "inference.prediction.scoring",
    "held_out": "inference.prediction.scoring",
    "Profiles": "inference.profiles",
    "simulate": "inference.simulation.drawing",
    "Funnel": "inference.funnels",
    "funnel": "inference.funnels",
    "compare": "inference.comparison",
    "evidence": "inference.dirichlet.matrices",
    "explore": "explorer.launching",
    "load_study": "study.loading",
    "Study": "study.studies",
    "map_belief": "report.maps.subjects",
    "map_explanation": "report.maps.subjects",
    "map_subgroup": "report.maps.subjects",
    "map_visits": "report.maps.subjects",
    "read": "tables",
    "subgroups": "mining.discovery",
    "SideBySide": "inference.rankings",
    "group": "inference.groups.definitions",
    "mixed": "inference.groups.definitions",
    "split": "inference.groups.definitions",
}
# `import *` must work without the extras that these two need.
__all__ = [name for name in (*_HOMES, *_ROOMS) if name not in ("explore", "sensing")]


def __getattr__(name: str) -> Any:
    if name in _ROOMS:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    from trailwise.errors import did_you_mean

    hint = did_you_mean(name, __dir__()) or " Beliefs are in trailwise.beliefs, and spaces in trailwise.geo."
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}.{hint}")


def __dir__() -> list[str]:
    # help() fetches every name, and `explore` cannot be had without its extra.
    can_explore = all(map(find_spec, ("fastapi", "uvicorn")))
    return sorted([*__all__, "sensing", "__version__", *["explore"] * can_explore])
