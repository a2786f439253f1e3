"""trailwise held-out"""

from typing import Annotated

from trailwise.cli.options import Elicitation, Kappas, flag, given, kappa_list
from trailwise.cli.output import Format, Report, deliver, open_safely
from trailwise.cli.source import Source


def held_out(
    source: Source,
    report: Report = None,
    form: Format = "table",
    folds: Annotated[int | None, flag("N", "How many folds of users. Default: 5.")] = None,
    kappas: Kappas = None,
    elicitation: Elicitation = None,
) -> None:
    """Score hypotheses by how well they predict other users.

    \b
    trailwise held-out study.toml --report scores.html
    trailwise held-out study.toml -H "habit=observed()" --folds 10
    """
    options = given(folds=folds, kappas=kappa_list(kappas), elicitation=elicitation, seed=source.seed)
    deliver(open_safely(source, report).held_out(**options), form, report)
