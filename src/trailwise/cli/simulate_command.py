"""trailwise simulate"""

from pathlib import Path
from typing import Annotated

from trailwise.cli.options import flag, given
from trailwise.cli.output import Format, Report, deliver, open_safely, write_table
from trailwise.cli.source import Source


def simulate(
    source: Source,
    report: Report = None,
    form: Format = "table",
    belief: Annotated[str | None, flag("NAME", "The hypothesis that is to be true.")] = None,
    users: Annotated[int | None, flag("N", "Default: as many as the trails have.")] = None,
    length: Annotated[int | None, flag("N", "Steps in each trail. Default: as in the trails.")] = None,
    kappa: Annotated[float | None, flag("X", "How closely people follow it. Default: exactly.")] = None,
    out: Annotated[Path | None, flag("FILE", "Write the transitions: .csv, .json or .parquet.")] = None,
) -> None:
    """Run the study on trails drawn from one of its hypotheses.

    \b
    trailwise simulate study.toml --belief nearby --users 50
    trailwise simulate study.toml --belief nearby --kappa 300 --out simulated.csv
    """
    options = given(belief=belief, users=users, steps=length, kappa=kappa, seed=source.seed)
    simulation = open_safely(source, report, {"--out": out}).simulate(**options)
    deliver(simulation.result, form, report)
    if out:
        write_table(simulation.trails.transitions.select("user", "trail", "step", "source", "target"), out)
