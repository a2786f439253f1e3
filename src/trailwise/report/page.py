"""A result as HTML: a whole report in one file, or a fragment for a notebook."""

from functools import cache
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from trailwise import wording
from trailwise.engines.progress import stage
from trailwise.inference.result import Result
from trailwise.report.charts.vega import svg
from trailwise.report.maps.atlas import why_unplaced
from trailwise.report.views import view_of


def as_html(result: Result) -> str:
    """The report. It runs no script and loads nothing, and the same result gives the same bytes."""
    view = view_of(result)
    with stage("Writing the report"):
        return _templates().get_template(view.template).render(view=view, version=version("trailwise"))


def fragment(result: Result) -> str:
    """What the terminal shows, as HTML."""
    return _templates().get_template("fragment.html").render(blocks=view_of(result).digest())


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("trailwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else wording.plain(value),
    )
    templates.filters.update(decimal=wording.decimal, rounded=wording.rounded, why_unplaced=why_unplaced)
    # Vega escapes a chart's text.
    templates.filters["svg"] = lambda chart: Markup(svg(chart))
    return templates
