"""Where a command's result goes: standard output, a report, and further tables."""

import io
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from trailwise.cli.console import say, show
from trailwise.cli.options import flag
from trailwise.cli.source import Source
from trailwise.errors import InputError
from trailwise.report.files import RESULT_ENDINGS, TABLE_ENDINGS, check_writable, write_whole

if TYPE_CHECKING:
    from polars import DataFrame

    from trailwise.inference.result import Result
    from trailwise.study.studies import Study

Report = Annotated[Path | None, flag("FILE", "Also write .html, .png, .svg, .csv or .json.", "--report")]
Format = Annotated[
    Literal["table", "json", "csv"],
    flag("FORMAT", "Of standard output: table (the default), json or csv.", "--format"),
]


def open_safely(
    source: Source, report: Path | None, tables: Mapping[str, Path | None] | None = None, **how: Any
) -> "Study":
    """`source.open(**how)`, once the report, and the tables by their flags, are known to be writable."""
    outputs = {name: path for name, path in {"--report": report, **(tables or {})}.items() if path}
    names: dict[Path, str] = {}
    for name, path in outputs.items():
        check_writable(path, RESULT_ENDINGS if name == "--report" else TABLE_ENDINGS)
        if (other := names.setdefault(path.resolve(), name)) != name:
            raise InputError(f"{other} and {name} both name {path}. Give each its own file.")
    study = source.open(**how)
    for name, path in outputs.items():
        if study.reads(path):
            raise InputError(f"{name} would overwrite {path}, which the study reads. Name another file.")
    return study


def write_table(table: "DataFrame", path: Path) -> None:
    from trailwise.report.export import table_as

    write_whole(path, table_as(table, path.suffix.lower()))
    say(f"Wrote {path}")


def deliver(result: "Result", form: str, report: Path | None) -> None:
    """Print the result and save the report. Neither is lost because the other fails."""
    from trailwise.report.export import as_csv, as_json

    try:
        if form == "table":
            show(repr(result))
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):
                # Programs read this, so it is UTF-8 in any locale.
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
            text = as_json(result) if form == "json" else as_csv(result, terminal=sys.stdout.isatty())
            show(text.removesuffix("\n"))
    finally:
        if report:
            result.save(report)
            say(f"Wrote {report}")
