"""The keys of the study file. Users keep these files, so a key, once released, keeps its meaning.

A key is a Python keyword. One that is left out is not passed on, so defaults live with the functions.
Each description completes "must be ...".
"""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

VERSION = 1

_EVERY_LAYOUT = ("states", "unknown_states", "letter_case", "self_transitions")
_TIMES = ("time", "time_format", "time_zone")
_CLEANING = ("max_accuracy", "accuracy", "max_jump", "max_speed", "min_stay", "stay_radius")
# For each `Trails.from_<layout>`, the keys that go with it.
LAYOUTS = {
    "events": ("user", "state", "trail", "max_gap", "ties", "seed", *_TIMES, *_EVERY_LAYOUT),
    "points": (
        "space",
        "crs",
        "lat",
        "lon",
        "user",
        "trail",
        "outside",
        "max_gap",
        "ties",
        "seed",
        *_CLEANING,
        *_TIMES,
        *_EVERY_LAYOUT,
    ),
    "transitions": ("source", "target", "count", "user", "space", "crs", *_TIMES, *_EVERY_LAYOUT),
    "sequences": ("attributes", *_EVERY_LAYOUT),
    "paths": ("path", "separator", "back", "count", "user", *_TIMES, *_EVERY_LAYOUT),
    "matrix": _EVERY_LAYOUT,
    "wide": ("steps", "user", *_EVERY_LAYOUT),
}
# The keys whose value may be a table.
TABLE_KEYS = (*LAYOUTS, "states", "attributes", "table")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)

    def given(self) -> dict[str, Any]:
        """The keys that the file sets."""
        return {key: value for key, value in self if key in self.model_fields_set}


def _key(must_be: str) -> Any:
    return Field(default=None, description=must_be)


_TEXT = "text in quotes"
_COLUMN = "a column's name in quotes"
_TABLE = 'a path in quotes, or { path = "...", ... }'
_END = f'{_COLUMN}, or two, such as ["start_lat", "start_lon"]'
_LENGTH = 'a length, such as "100m"'
_SPACE = "a space in quotes, such as \"Grid('200m')\""
_DEFINITIONS = 'names with SQL, such as { late = "hour >= 22" }'
Path = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Id = str | int


class LinesSection(Section):
    """A text file with one trail on each line."""

    path: Path = Field(description="a path in quotes")
    separator: str | None = _key(_TEXT)
    encoding: str | None = _key(_TEXT)


class TableSection(LinesSection):
    """The keywords of `tw.read`."""

    columns: list[str] | None = _key('a list of names, such as ["poi", "lat", "lon"]')
    missing: str | list[str] | None = _key("text in quotes, or a list of such")
    sheet: str | list[str] | None = _key("a sheet's name in quotes, or a list of such")
    query: str | None = _key('SQL in quotes, such as "SELECT * FROM visits"')
    format: str | None = _key('a published format in quotes, such as "clickstream"')


Table = Path | TableSection


class TrailsSection(Section):
    events: Table | None = _key(_TABLE)
    points: Table | None = _key(_TABLE)
    transitions: Table | None = _key(_TABLE)
    sequences: Path | LinesSection | list[list[Id]] | None = _key(f"a list of lists of states, or {_TABLE}")
    paths: Table | None = _key(_TABLE)
    matrix: Table | None = _key(_TABLE)
    wide: Table | None = _key(_TABLE)

    user: str | Literal[False] | None = _key(f"{_COLUMN}, or false")
    state: str | None = _key(_COLUMN)
    time: str | list[str] | Literal[False] | None = _key(f"{_COLUMN}, a list of such, or false")
    trail: str | None = _key(_COLUMN)
    max_gap: str | float | None = _key('a duration, such as "8h"')
    ties: str | None = _key(_TEXT)
    seed: int | None = _key("a whole number")
    time_format: str | None = _key(_TEXT)
    time_zone: str | None = _key(_TEXT)
    space: str | None = _key(_SPACE)
    crs: str | int | None = _key('a projection, such as "EPSG:2263"')
    lat: str | None = _key(_COLUMN)
    lon: str | None = _key(_COLUMN)
    outside: str | None = _key(_TEXT)
    max_accuracy: str | float | None = _key(_LENGTH)
    accuracy: str | None = _key(_COLUMN)
    max_jump: str | float | None = _key(_LENGTH)
    max_speed: str | None = _key('a speed in quotes, such as "50km/h"')
    min_stay: str | float | None = _key('a duration, such as "10min"')
    stay_radius: str | float | None = _key(_LENGTH)
    source: str | list[str] | None = _key(_END)
    target: str | list[str] | None = _key(_END)
    count: str | None = _key(_COLUMN)
    steps: str | list[str] | None = _key('"first:last", or a list of columns')
    path: str | None = _key(_COLUMN)
    separator: str | None = _key(_TEXT)
    back: str | None = _key(_TEXT)
    attributes: Table | None = _key(_TABLE)
    states: Table | list[Id] | None = _key(f"a list of ids, or {_TABLE}")
    unknown_states: str | None = _key(_TEXT)
    letter_case: str | None = _key(_TEXT)
    self_transitions: bool | None = _key("true or false, without quotes")


class JoinSection(Section):
    table: Table = Field(description=_TABLE)
    on: str | list[str] | None = _key(f"{_COLUMN}, or a list of such")


class EndsSection(Section):
    timeout: str | float | None = _key('a duration, such as "30min"')
    until: str | int | float | None = _key('a time in quotes, such as "2024-06-30 23:59"')


class PrepareSection(Section):
    """One method of `Trails`."""

    filter: str | None = _key('a SQL condition in quotes, such as "age >= 18"')
    with_columns: dict[str, str] | None = _key(_DEFINITIONS)
    with_user_columns: dict[str, str] | None = _key(_DEFINITIONS)
    join: JoinSection | None = _key('{ table = "...", on = "..." }')
    coarsen: str | None = _key(_COLUMN)
    sample: int | None = _key("the most transitions to keep, as a whole number")
    with_ends: Literal[True] | EndsSection | None = _key('true, or { timeout = "30min" }')


class CompareSection(Section):
    kappas: list[float] | None = _key("a list of numbers, such as [0, 10, 100]")
    elicitation: str | None = _key(_TEXT)
    by: str | None = _key("a column's name, or a SQL expression, in quotes")
    engine: str | None = _key(_TEXT)
    seed: int | None = _key("a whole number")


class SubgroupsSection(Section):
    attributes: list[str] | None = _key('a list of columns, such as ["country", "hour"]')
    exclude: list[str] | None = _key('a list of columns, such as ["visits"]')
    selectors: list[str] | None = _key('a list of SQL conditions, such as ["age >= 60"]')
    depth: int | None = _key("a whole number")
    top: int | None = _key("a whole number")
    against: str | None = _key("a hypothesis's name in quotes")
    direction: str | None = _key(_TEXT)
    distance: str | None = _key(_TEXT)
    min_size: int | None = _key("a whole number")
    beam: int | None = _key("a whole number")
    confirm: float | None = _key("a share of the users, such as 0.5")
    engine: str | None = _key(_TEXT)
    seed: int | None = _key("a whole number")


class CampaignSection(Section):
    space: str | None = _key(_SPACE)
    phases: str | dict[str, str | datetime | date] | None = _key(
        f'{_COLUMN}, or starts, such as {{ guided = "2024-05-01", free = "2024-05-15" }}'
    )
    value: str | None = _key(_COLUMN)
    seed: int | None = _key("a whole number")


class OrderSection(Section):
    max_order: int | None = _key("a whole number")
    alpha: float | None = _key("a number")


class HeldOutSection(Section):
    folds: int | None = _key("a whole number")
    kappas: list[float] | None = _key("a list of numbers, such as [0, 10, 100]")
    elicitation: str | None = _key(_TEXT)
    seed: int | None = _key("a whole number")


class SimulateSection(Section):
    belief: str | None = _key("a hypothesis's name in quotes")
    users: int | None = _key("a whole number")
    steps: int | None = _key("a whole number")
    kappa: float | None = _key("a number")
    seed: int | None = _key("a whole number")


class PoisSection(Section):
    """One layer of points of interest."""

    name: str | None = _key(_TEXT)
    table: Table | None = _key(_TABLE)
    size: str | None = _key(_COLUMN)
    sparql: Literal["dbpedia", "wikidata"] | None = _key('"dbpedia" or "wikidata"')
    endpoint: str | None = _key("an address in quotes")
    where: str | None = _key("a SPARQL pattern in quotes")
    bounds: list[float] | None = _key("four numbers: [west, south, east, north]")
    contact: str | None = _key("an e-mail address or a web page, in quotes")
    views: Annotated[list[str | date], Field(min_length=2, max_length=2)] | None = _key(
        'the first and the last day, such as ["2024-01-01", "2024-12-31"]'
    )
    views_endpoint: str | None = _key("an address in quotes")


class ExploreSection(Section):
    spaces: list[str] | dict[str, str] | None = _key("a list of spaces, such as [\"Grid('1km')\"]")
    coarsen: list[str] = Field(default=[], description='a list of columns, such as ["category"]')
    point_id: str | None = _key(_COLUMN)
    picture: str | None = _key(f'{_COLUMN}, or a link such as "https://example.org/{{photo}}.jpg"')
    base_map: str | None = _key('"openfreemap", "none" or the URL of a style')
    pois: list[PoisSection] = Field(default=[], description="sections, each written [[explore.pois]]")


class StudyFile(Section):
    version: Annotated[int, Field(ge=1)] | None = _key("a whole number from 1")
    folder: Path | None = _key("a folder's path in quotes")
    trails: TrailsSection = Field(description="a section, written [trails]")
    prepare: list[PrepareSection] = Field(default=[], description="sections, each written [[prepare]]")
    hypotheses: dict[str, str] = Field(
        default={}, description="names with formulas in quotes, such as popular = \"target('views')\""
    )
    compare: CompareSection | None = _key("a section, written [compare]")
    subgroups: SubgroupsSection | None = _key("a section, written [subgroups]")
    order: OrderSection | None = _key("a section, written [order]")
    held_out: HeldOutSection | None = _key("a section, written [held_out]")
    simulate: SimulateSection | None = _key("a section, written [simulate]")
    campaign: CampaignSection | None = _key("a section, written [campaign]")
    explore: ExploreSection | None = _key("a section, written [explore]")
