"""trailwise campaign"""

from dataclasses import replace
from typing import Annotated

from trailwise.cli.options import flag, given
from trailwise.cli.output import Format, Report, deliver, open_safely
from trailwise.cli.source import Source
from trailwise.errors import InputError


def campaign(
    source: Source,
    report: Report = None,
    form: Format = "table",
    value: Annotated[str | None, flag("COLUMN", "What was measured.")] = None,
    phases: Annotated[
        list[str] | None, flag("COLUMN|NAME=START", "A column, or a phase and its start. Repeat that.")
    ] = None,
) -> None:
    """Show when and where people measured, and compare phases.

    \b
    trailwise campaign points.csv --value noise --report campaign.html
    trailwise campaign "walks/*.gpx" --phases guided=2024-05-01 --phases free=2024-05-15
    """
    options = given(value=value, phases=_phases(phases), seed=source.seed)
    if source.space:
        # The flag is the space of [trails], and takes the place of the one under [campaign] too.
        options["space"] = None
    source = source if source.study_file else replace(source, layout="points")
    study = open_safely(source, report, read=False)
    with source.in_own_words():
        result = study.campaign(**options)
    deliver(result, form, report)


def _phases(texts: list[str] | None) -> str | dict[str, str] | None:
    if not texts or (len(texts) == 1 and "=" not in texts[0]):
        return texts[0] if texts else None
    starts = {name.strip(): start for name, _, start in (text.rpartition("=") for text in texts)}
    if "" in starts or len(starts) < len(texts):
        raise InputError(
            "--phases takes one column, or once for each phase its own name and its start, "
            "as in --phases guided=2024-05-01."
        )
    return starts
