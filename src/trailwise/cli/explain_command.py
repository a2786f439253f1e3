"""trailwise explain"""

from typing import TYPE_CHECKING, Annotated, cast

from trailwise.cli.options import Elicitation, Engine, Kappas, flag, given, kappa_list
from trailwise.cli.output import Format, Report, deliver, open_safely
from trailwise.cli.source import Source

if TYPE_CHECKING:
    from trailwise.inference.rankings import Comparison


def explain(
    source: Source,
    report: Report = None,
    form: Format = "table",
    first: Annotated[str | None, flag("NAME", "A hypothesis. Default: the best.")] = None,
    second: Annotated[str | None, flag("NAME", "Its rival. Default: the best of the others.")] = None,
    kappa: Annotated[float | None, flag("X", "Take both at this kappa. Default: each at its best.")] = None,
    top: Annotated[int | None, flag("N", "Only so many rows at each end of the tables.")] = None,
    kappas: Kappas = None,
    elicitation: Elicitation = None,
    engine: Engine = None,
) -> None:
    """Show from which states one hypothesis does better than another.

    \b
    trailwise explain study.toml --report why.html
    trailwise explain study.toml --first nearby --second popular --format csv
    """
    options = given(kappas=kappa_list(kappas), elicitation=elicitation, engine=engine, seed=source.seed)
    result = open_safely(source, report, section="compare", engine=engine).compare(by=None, **options)
    deliver(cast("Comparison", result).explain(first, second, kappa=kappa, top=top), form, report)
