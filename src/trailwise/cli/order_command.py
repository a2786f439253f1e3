"""trailwise order"""

from typing import Annotated

from trailwise.cli.options import flag, given
from trailwise.cli.output import Format, Report, deliver, open_safely
from trailwise.cli.source import Source


def order(
    source: Source,
    report: Report = None,
    form: Format = "table",
    max_order: Annotated[int | None, flag("N", "The most steps of memory. Default: 3.")] = None,
    alpha: Annotated[float | None, flag("X", "The prior's pseudo-count. Default: integrate it out.")] = None,
) -> None:
    """Tell whether one step of memory is enough.

    \b
    trailwise order study.toml --max-order 4
    trailwise order visits.csv --state poi --report memory.html
    """
    deliver(open_safely(source, report).order(**given(max_order=max_order, alpha=alpha)), form, report)
