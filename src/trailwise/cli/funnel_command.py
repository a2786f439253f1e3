"""trailwise funnel"""

from trailwise.cli.output import Format, Report, deliver, open_safely
from trailwise.cli.source import Source


def funnel(source: Source, report: Report = None, form: Format = "table") -> None:
    """Count where people come in, and where they drop out.

    \b
    trailwise funnel study.toml --report funnel.html
    trailwise funnel clicks.csv --state page --max-gap 30min
    """
    deliver(open_safely(source, report).funnel(), form, report)
