"""trailwise subgroups"""

from typing import Annotated

from trailwise.cli.options import Engine, flag, given, name_list
from trailwise.cli.output import Format, Report, deliver, open_safely
from trailwise.cli.source import Source
from trailwise.errors import InputError


def subgroups(
    source: Source,
    report: Report = None,
    form: Format = "table",
    attributes: Annotated[str | None, flag("A,B", "The columns to describe them by. Default: all.")] = None,
    exclude: Annotated[str | None, flag("A,B", "Columns to leave out.")] = None,
    selectors: Annotated[
        list[str] | None, flag("SQL", "A condition of your own, such as 'age >= 60'. Repeat it.")
    ] = None,
    depth: Annotated[int | None, flag("N", "The most selectors in a description. Default: 2.")] = None,
    top: Annotated[int | None, flag("N", "The most subgroups to list. Default: 10.")] = None,
    against: Annotated[str | None, flag("NAME", "A hypothesis to measure by. Default: all the data.")] = None,
    direction: Annotated[str | None, flag("WAY", "contradict (the default) or match.")] = None,
    distance: Annotated[str | None, flag("NAME", "total_variation (the default), kl or hellinger.")] = None,
    min_size: Annotated[int | None, flag("N", "The fewest transitions in a subgroup.")] = None,
    beam: Annotated[int | None, flag("N", "Extend only so many subgroups at each depth.")] = None,
    confirm: Annotated[
        float | None, flag("SHARE", "Keep this share of the users, such as 0.5, to test what is found.")
    ] = None,
    explain: Annotated[int | None, flag("N", "Show how the Nth subgroup differs, in place of all.")] = None,
    engine: Engine = None,
) -> None:
    """Find who moves differently, or for whom a hypothesis fails.

    \b
    trailwise subgroups study.toml --report subgroups.html
    trailwise subgroups study.toml --attributes country,hour --against nearby
    """
    options = given(attributes=name_list(attributes), exclude=name_list(exclude), selectors=selectors)
    options |= given(against=against, direction=direction, distance=distance, confirm=confirm)
    options |= given(depth=depth, top=top, min_size=min_size, beam=beam, engine=engine, seed=source.seed)
    found = open_safely(source, report, section="subgroups", engine=engine).subgroups(**options)
    if explain is not None and not 1 <= explain <= len(found.table):
        raise InputError(f"--explain is {explain}, but counts from 1, and {len(found.table)} were found.")
    deliver(found if explain is None else found.explain(explain - 1), form, report)
