"""Putting one question to a study, for the commands that do no more than that."""

from pathlib import Path
from typing import Any

from trailwise.cli.advice import reworded
from trailwise.cli.output import refuse_overwriting
from trailwise.cli.source import Source
from trailwise.errors import InputError
from trailwise.report.files import check_writable


def answer(
    source: Source, report: Path | None, method: str, table: Path | None = None, /, **options: Any
) -> Any:
    """What that method of the study gives, once the files to write are known to be safe."""
    if report:
        check_writable(report)
    study = source.open(method, options.get("engine"))
    refuse_overwriting(report, study)
    refuse_overwriting(table, study, "table")
    try:
        return getattr(study, method)(**{key: value for key, value in options.items() if value is not None})
    except InputError as mistake:
        raise InputError(reworded(str(mistake), options, as_flags=True)) from None
