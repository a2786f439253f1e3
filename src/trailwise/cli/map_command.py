"""trailwise map"""

from typing import Annotated

from trailwise.cli.options import flag
from trailwise.cli.output import Format, Report, deliver, open_safely
from trailwise.cli.source import Source


def map(
    source: Source,
    report: Report = None,
    form: Format = "table",
    start: Annotated[str | None, flag("STATE", "Only the transitions from this state.", "--from")] = None,
    belief: Annotated[
        str | None, flag("NAME", "What this hypothesis expects, by default from the busiest state.")
    ] = None,
) -> None:
    """Draw where people go, or where a hypothesis expects them to.

    \b
    trailwise map study.toml --report visits.png
    trailwise map study.toml --from cable_car --belief nearby --report nearby.png
    """
    study = open_safely(source, report)
    from trailwise.report.maps.subjects import map_belief, map_visits

    if belief is None:
        result = map_visits(study.trails, start)
    else:
        result = map_belief(study.trails, study._fitted("belief", belief)[0], start, name=belief)
    deliver(result, form, report)
