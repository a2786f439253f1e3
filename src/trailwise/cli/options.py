"""The flags that several commands take, besides those for the input and the output."""

from typing import Annotated

import typer

from trailwise.errors import InputError

Elicitation = Annotated[str | None, typer.Option(metavar="METHOD", help="rows, scaled or roulette.")]
Engine = Annotated[str | None, typer.Option(metavar="NAME", help="Who does the work: local or spark.")]


def kappa_list(kappas: str | None) -> list[float] | None:
    try:
        return None if kappas is None else [float(kappa) for kappa in kappas.split(",")]
    except ValueError:
        raise InputError(f"--kappas is {kappas!r:.100}, but must be numbers, such as 0,10,100.") from None
