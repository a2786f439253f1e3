"""trailwise compare"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from trailwise.cli.console import say
from trailwise.cli.options import Elicitation, Engine, Kappas, flag, given, kappa_list, switch
from trailwise.cli.output import Format, Report, deliver, open_safely, write_table
from trailwise.cli.source import Source
from trailwise.errors import InputError, LimitError, did_you_mean, listing

if TYPE_CHECKING:
    from polars import DataFrame

    from trailwise.inference.rankings import Comparison, SideBySide
    from trailwise.study.studies import Study


def compare(
    source: Source,
    report: Report = None,
    form: Format = "table",
    kappas: Kappas = None,
    elicitation: Elicitation = None,
    engine: Engine = None,
    by: Annotated[str | None, flag("COLUMN", "One ranking for each value, side by side.")] = None,
    misses: Annotated[
        Path | None, flag("FILE", "Write the transitions that the best one misses: .csv, .json or .parquet.")
    ] = None,
    shuffled: Annotated[bool, switch("--shuffled", "Show what groups gain over shuffled labels.")] = False,
    membership: Annotated[
        Path | None, flag("FILE", "Write who was in which group: .csv, .json or .parquet.")
    ] = None,
    membership_of: Annotated[
        str | None, flag("NAME", "Whose groups those are. Default: the best with groups.")
    ] = None,
    membership_per: Annotated[
        Literal["transition", "user"] | None,
        flag("UNIT", "What a row of that file is: transition (the default) or user."),
    ] = None,
) -> None:
    """Rank hypotheses by how well they explain the trails.

    \b
    trailwise compare study.toml --report report.html
    trailwise compare visits.csv --state poi --states pois.csv -H "popular=target('views')"
    """
    options = given(
        kappas=kappa_list(kappas), elicitation=elicitation, by=by, engine=engine, seed=source.seed
    )
    if not membership and (membership_of is not None or membership_per):
        name = "--membership-per" if membership_per else "--membership-of"
        raise InputError(f"{name} needs a file to write. Add --membership FILE.")
    tables = {"--membership": membership, "--misses": misses}
    study = open_safely(source, report, tables, section="compare", engine=engine)
    if shuffled or membership:
        _require_groups(study, "--shuffled" if shuffled else "--membership", membership_of)
    if membership_per == "user" and study.trails.summary.users is None:
        raise InputError("--membership-per user needs users. Name their column with --user.")
    result = study.compare(**options)
    try:
        result = result.with_shuffled() if shuffled else result
    except LimitError:
        # Data too large to shuffle still get their ranking.
        deliver(result, form, report)
        raise
    deliver(result, form, report)
    if membership:
        write_table(result.membership(membership_of, per=membership_per or "transition"), membership)
    if misses:
        write_table(_misses(result), misses)
    if not study.hypotheses:
        _suggest_hypothesis(study.trails.states, in_file=bool(source.study_file))


def _misses(result: "Comparison | SideBySide") -> "DataFrame":
    from trailwise.inference.rankings import Comparison

    return result.misses() if isinstance(result, Comparison) else result._stacked(Comparison.misses)


def _require_groups(study: "Study", needing: str, name: str | None) -> None:
    from trailwise.inference.groups.definitions import Mixed, Split

    grouped = [name for name, each in study.hypotheses.items() if isinstance(each, Mixed | Split)]
    if not grouped:
        raise InputError(f"{needing} needs a hypothesis with groups. Write one with mixed() or split().")
    if name is not None and name not in grouped:
        raise InputError(
            f"--membership-of is {name!r:.100}, but the hypotheses with groups are "
            f"{listing(grouped)}.{did_you_mean(name, grouped)}"
        )


def _suggest_hypothesis(states: "DataFrame", *, in_file: bool) -> None:
    name, formula = _example(states)
    how = f'-H "{name}={formula}"'
    if in_file:
        how = f'this in the study file:\n    [hypotheses]\n    {name} = "{formula}"'
    say(f"\nThese are only the baselines. Add a hypothesis, for example with {how}")
    if states.width == 1:
        give = 'states = "FILE" under [trails]' if in_file else "--states FILE"
        say(f"Most beliefs, like target('views'), need a table of the states. Give it with {give}.")


def _example(states: "DataFrame") -> tuple[str, str]:
    """A name and a formula that work on these states."""
    from trailwise.geo.coordinates import usual_coordinates

    columns = [column for column in states.get_columns()[1:] if not column.has_nulls()]
    # Other names would need quotes for SQL, inside those for the formula and for the shell.
    usable = {column.name: column for column in columns if column.name.isidentifier()}
    if set(usual_coordinates(states.columns)) <= usable.keys():
        return "nearby", "near(sigma='500m')"
    for name, column in usable.items():
        if column.dtype.is_numeric() and column.is_between(0, 1e300).all():
            return "attracted", f"target({name!r})"
    for name, column in usable.items():
        if not column.dtype.is_nested() and column.is_duplicated().any():
            return "alike", f"same({name!r})"
    return "lingering", "uniform() + 10 * stay()"
