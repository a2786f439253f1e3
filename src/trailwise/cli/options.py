"""How flags are declared, and those that several commands take besides the input's and the output's."""

import csv
from typing import Annotated, Any

import typer

from trailwise.errors import InputError


def flag(metavar: str, text: str, *names: str, heading: str | None = None) -> Any:
    """A flag that takes a value. Its default is Python's, so `text` says what that is."""
    return typer.Option(
        *names, metavar=metavar, help=text, show_default=False, readable=False, rich_help_panel=heading
    )


def switch(name: str, text: str, heading: str | None = None) -> Any:
    return typer.Option(name, help=text, show_default=False, rich_help_panel=heading)


Elicitation = Annotated[str | None, flag("METHOD", "rows (the default), scaled or roulette.")]
Engine = Annotated[str | None, flag("NAME", "Who does the work: local (the default) or spark.")]
Kappas = Annotated[str | None, flag("0,10,100", "The strengths of belief to try. Default: the whole range.")]


def given(**options: Any) -> dict[str, Any]:
    """The flags that were typed. The others are left to the study file, and to Python's defaults."""
    return {key: value for key, value in options.items() if value is not None}


def kappa_list(kappas: str | None) -> list[float] | None:
    try:
        return None if kappas is None else [float(kappa) for kappa in kappas.split(",")]
    except ValueError:
        raise InputError(f"--kappas is {kappas!r:.100}, but must be numbers, such as 0,10,100.") from None


def name_list(text: str | None) -> list[str] | None:
    """`a, b` as a list. A name with a comma goes in double quotes."""
    if text is None:
        return None
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name]
