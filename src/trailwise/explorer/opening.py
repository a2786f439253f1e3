"""From a study file, from flags, or from Python's objects to a workspace."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from trailwise.errors import InputError
from trailwise.explorer.hypotheses import Definitions, Entry
from trailwise.explorer.pois import PoiLayer
from trailwise.explorer.workspace import Space, Workspace
from trailwise.geo import Grid
from trailwise.inference.dirichlet.kappas import checked_kappas
from trailwise.inference.hypotheses import Hypotheses, named, with_baselines
from trailwise.study.document import Document
from trailwise.study.editing import Draft, anchored_formula, anchored_keys
from trailwise.study.formulas import space_of
from trailwise.study.loading import Flags, assemble
from trailwise.study.paths import Folder, start_of
from trailwise.study.schema import ExploreSection, StudyFile
from trailwise.study.studies import Study
from trailwise.study.transcribing import transcribed
from trailwise.tables import TableLike
from trailwise.trails import Trails, require_trails
from trailwise.units import metres
from trailwise.wording import shortened

FIRST_SPACE = "states"
_GRID_SIZES = (0.5, 2.5, 5)
"""Of the study's own, where it lists no other spaces."""


def of_study(study: Study, flags: Flags) -> tuple[Workspace, ExploreSection]:
    """For a study that `assemble` made with these flags."""
    path, data = study._path, study._data
    source = Document.read(path) if path else Document()
    draft = (Draft(source.text) if path else Draft()).with_keys("trails", anchored_keys(flags.keys))
    formulas = {name: anchored_formula(text) for name, text in flags.formulas.items()}
    draft = draft.with_keys("hypotheses", formulas)
    for step in flags.steps:
        draft = draft.with_step(step)
    file = _checked(draft)
    if flags.seed is not None:
        draft = draft.with_keys("compare", {"seed": flags.seed})
        draft = draft.with_keys("trails", {"seed": flags.seed if file.trails.ties else None})
    folder = Folder((data or start_of(path, file.folder)).absolute())
    if path:
        # A browser saves the file somewhere else.
        draft = draft.with_keys("", {"folder": str(folder.start.resolve())})
    file, section = _checked(draft), file.explore or ExploreSection()
    with source.blame(("explore",), "[explore]"):
        spaces = _spaces(study.trails, draft, file, section, folder)
        pois = {}
        for number, layer in enumerate(section.pois, 1):
            name = layer.name or "Points of interest" + f" {number}" * (len(section.pois) > 1)
            if name in pois:
                raise InputError(f"Two layers of points of interest are named {name!r:.100}. Rename one.")
            pois[name] = PoiLayer.of_section(layer, folder)
    options, search = (each.given() if each else {} for each in (file.compare, file.subgroups))
    title = path.name if path else shortened(Path(study.trails._plan.origin.name).name, 60)
    definitions = Definitions.of_formulas(file.hypotheses, folder)
    workspace = Workspace(
        title, spaces, definitions, options, search, pois, section.point_id, section.picture
    )
    return workspace, section


def of_trails(
    trails: Trails | Mapping[str, Trails], hypotheses: Hypotheses, options: Mapping[str, Any]
) -> Workspace:
    spaces = dict(trails) if isinstance(trails, Mapping) else {FIRST_SPACE: trails}
    if not spaces or not all(isinstance(name, str) and name for name in spaces):
        raise InputError(
            "Give the trails, or a name for those of each space: {'fine': one, 'coarse': other}."
        )
    for each in spaces.values():
        require_trails("explore", each)
    first = next(iter(spaces.values()))
    options = {key: value for key, value in options.items() if value is not None}
    if "kappas" in options:
        options["kappas"] = [float(kappa) for kappa in checked_kappas(options["kappas"], 1)]
    given = named(hypotheses)
    with_baselines(first, given)
    definitions = Definitions({name: Entry(hypothesis) for name, hypothesis in given.items()})
    loaders = {
        name: Space(partial(_itself, each), transcribed(each).with_keys("compare", options))
        for name, each in spaces.items()
    }
    return Workspace(shortened(Path(first._plan.origin.name).name, 60), loaders, definitions, options)


def with_pois(workspace: Workspace, tables: Mapping[str, TableLike]) -> Workspace:
    more = {name: PoiLayer(partial(_itself, table)) for name, table in tables.items()}
    return replace(workspace, pois={**workspace.pois, **more})


def _spaces(
    trails: Trails, draft: Draft, file: StudyFile, section: ExploreSection, folder: Folder
) -> dict[str, Space]:
    own = file.trails.space or ("Grid('200m')" if file.trails.points else None)
    listed = section.spaces
    if listed is None and own and (file.trails.points or isinstance(file.trails.source, list)):
        listed = _other_grids(own, folder)
    others = listed if isinstance(listed, dict) else {formula: formula for formula in listed or ()}
    if others and not own:
        raise InputError("spaces need coordinates: points, or transitions with a space, under [trails].")
    first = next((name for name, formula in others.items() if formula == own), own or FIRST_SPACE)
    spaces = {_short(first): Space(partial(_itself, trails), draft)}
    for name, formula in others.items():
        if formula != own:
            space_of(formula, folder)
            # A list of states belongs to the space that it was made for.
            changed = draft.with_keys("trails", {"space": formula, "states": None})
            spaces[_short(name)] = Space(partial(_loaded, changed, folder), changed)
    for column in section.coarsen:
        spaces[f"by {column}"] = Space(partial(trails.coarsen, column), draft.with_step({"coarsen": column}))
    return spaces


def _other_grids(formula: str, folder: Folder) -> list[str]:
    if not formula.lstrip().startswith("Grid") or not isinstance(grid := space_of(formula, folder), Grid):
        return []
    sizes = (metres(grid.size) * factor for factor in _GRID_SIZES)
    texts = [f"{size / 1000:g}km" if size >= 1000 else f"{size:g}m" for size in sizes if 1 <= size <= 1e6]
    return [repr(grid).replace(repr(grid.size), repr(text), 1) for text in texts]


def _short(name: str) -> str:
    """A formula's files go by their bare names."""
    return re.sub(r"(?<=['\"])[^'\"]*/", "", name)


def _checked(draft: Draft) -> StudyFile:
    document = Document("", draft.text)
    return document.check(document.content())


def _loaded(draft: Draft, folder: Folder) -> Trails:
    return assemble(None, folder.start, Flags(), Document("", draft.text)).trails


def _itself(value: Any, *_: object) -> Any:
    return value
