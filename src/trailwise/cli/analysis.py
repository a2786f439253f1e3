"""What the commands that analyse trails share: the flags of `Source`, their help, and their messages."""

import inspect
import os
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

import typer
from typer.core import TyperCommand

from trailwise.cli.source import Source
from trailwise.errors import InputError, TrailwiseError, listing


def add_analysis(app: typer.Typer, command: Callable[..., None], without: Collection[str] = ()) -> None:
    """Add a command, with the fields of `Source` as further flags. It gets them as its first parameter."""
    shared = {
        name: each for name, each in inspect.signature(Source).parameters.items() if name not in without
    }
    own = list(inspect.signature(command).parameters.values())[1:]

    @wraps(command)
    def with_flags(context: typer.Context, **flags: Any) -> None:
        source = Source(**{name: flags.pop(name) for name in shared})
        if context.args:
            raise InputError(_too_many([source.file, *context.args]))
        try:
            command(source, **flags)
        except TrailwiseError as mistake:
            raise TrailwiseError(_reworded(str(mistake), source, flags)) from None

    file, *others = shared.values()
    parameters = [inspect.Parameter("context", file.kind, annotation=typer.Context), file, *own, *others]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    epilog = "With a study file, flags take the place of its keys."
    app.command(cls=_WithHeadings, epilog=epilog, context_settings={"allow_extra_args": True})(with_flags)


def _reworded(message: str, source: Source, flags: dict[str, Any]) -> str:
    from trailwise.study.vocabulary import FUNCTIONS

    name, _, rest = message.partition(" is ")
    if flags.get(name) is not None:
        message = f"--{name.replace('_', '-')} is {rest}"
    # A keyword that a formula can hold, such as lat=, may be meant for the formula.
    in_formulas = {keyword for each in FUNCTIONS.values() for keyword in inspect.signature(each).parameters}
    if flags.get(name := message.partition("=")[0]) is not None:
        in_formulas.discard(name)
    return source.reworded(message, flags, but=in_formulas)


def _too_many(arguments: list[str]) -> str:
    """A shell turns a pattern into its files, and cuts a value at its spaces."""
    from trailwise.tables.databases import without_passwords

    given = listing([without_passwords(each) for each in arguments], 3)
    fault = f"Give one study file or table, but there are {len(arguments):,}: {given}."
    if not all(map(os.path.isfile, arguments)):
        return f"{fault} Put a name, a pattern or a formula in quotes if it has spaces or a *."
    start = os.path.commonprefix(arguments)  # noqa: RUF071 - by letters is meant
    end = os.path.commonprefix([each[len(start) :][::-1] for each in arguments])[::-1]  # noqa: RUF071
    pattern = f"{start}*{end}" if start and end else "logs/*.csv"
    return f'{fault} To read several files as one table, put their pattern in quotes, as in "{pattern}".'


class _WithHeadings(TyperCommand):
    """Typer heads its flags only in Rich's boxes, which are slow to load."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for each in self.get_params(ctx):
            usual = "Options" if each.param_type_name == "option" else "Arguments"
            name, text = each.get_help_record(ctx) or ("", "")
            sections[getattr(each, "rich_help_panel", None) or usual].append(
                (name.removesuffix(" <str>"), text)
            )
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)
