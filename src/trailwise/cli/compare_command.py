"""trailwise compare"""

from typing import TYPE_CHECKING, Annotated

import typer

from trailwise.cli.console import say
from trailwise.cli.membership import Membership, MembershipFile, MembershipOf, MembershipPer, require_groups
from trailwise.cli.options import Elicitation, Engine, kappa_list
from trailwise.cli.output import Format, Report, deliver, refuse_overwriting
from trailwise.cli.source import Source, takes_source
from trailwise.errors import LimitError
from trailwise.report.files import check_writable

if TYPE_CHECKING:
    from polars import DataFrame


@takes_source
def compare(
    source: Source,
    report: Report = None,
    form: Format = "table",
    kappas: Annotated[
        str | None, typer.Option(metavar="0,10,100", help="Average over these. Default: integrate kappa out.")
    ] = None,
    elicitation: Elicitation = None,
    engine: Engine = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="One ranking for each value, side by side.")
    ] = None,
    shuffled: Annotated[
        bool, typer.Option("--shuffled", help="Also show what groups gain over shuffled labels.")
    ] = False,
    membership: MembershipFile = None,
    membership_of: MembershipOf = None,
    membership_per: MembershipPer = None,
) -> None:
    """Rank hypotheses by how well they explain the trails.

    \b
    trailwise compare study.toml --report report.html
    trailwise compare visits.csv --state poi --states pois.csv -H "popular=target('views')"

    With a study file, flags take the place of its keys, and -H adds to its hypotheses.
    """
    options = {
        "kappas": kappa_list(kappas),
        "elicitation": elicitation,
        "by": by,
        "engine": engine,
        "seed": source.seed,
    }
    if report:
        check_writable(report)
    table = Membership.asked(membership, membership_of, membership_per, report)
    study = source.open("compare", engine)
    refuse_overwriting(report, study)
    if shuffled:
        require_groups(study, "--shuffled")
    if table:
        table.check(study)
    result = study.compare(**{key: value for key, value in options.items() if value is not None})
    try:
        result = result.with_shuffled() if shuffled else result
    except LimitError:
        # Data too large to shuffle still get their ranking.
        deliver(result, form, report)
        raise
    deliver(result, form, report)
    if table:
        table.write(result)
    if not study.hypotheses:
        name, formula = _example(study.trails.states)
        how = f'-H "{name}={formula}"'
        if source.is_study:
            how = f'this in the study file:\n    [hypotheses]\n    {name} = "{formula}"'
        say(f"\nThese are only the baselines. Add a hypothesis, for example with {how}")
        if study.trails.states.width == 1:
            give = 'states = "FILE" under [trails]' if source.is_study else "--states FILE"
            say(f"Most beliefs, like target('views'), need a table of the states. Give it with {give}.")


def _example(states: "DataFrame") -> tuple[str, str]:
    """A name and a formula that work on these states."""
    columns = [column for column in states.get_columns()[1:] if not column.has_nulls()]
    # Other names would need quotes for SQL, inside those for the formula and for the shell.
    usable = {column.name: column for column in columns if column.name.isidentifier()}
    if {"lat", "lon"} <= usable.keys():
        return "nearby", "near(sigma='500m')"
    for name, column in usable.items():
        if column.dtype.is_numeric() and column.is_between(0, 1e300).all():
            return "attracted", f"target({name!r})"
    for name, column in usable.items():
        if not column.dtype.is_nested() and column.is_duplicated().any():
            return "alike", f"same({name!r})"
    return "lingering", "uniform() + 10 * stay()"
