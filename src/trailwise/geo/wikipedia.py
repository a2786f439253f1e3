"""How often Wikipedia's articles were read."""

import os
import re
from datetime import UTC, date, datetime
from urllib.parse import quote, unquote

import polars as pl

from trailwise.engines.progress import stage
from trailwise.errors import InputError
from trailwise.geo.services import Saved, Service
from trailwise.tables import Table, TableLike
from trailwise.tables.ids import id_text

_FIRST_DAY = date(2015, 7, 1)
_ADDRESS = re.compile(r"https?://([a-z0-9-]+)\.(?:m\.)?wikipedia\.org/wiki/([^#]+)(?:#.*)?")
_COLUMNS = {"path": pl.String, "views": pl.Int64}
# A wrong address answers 404 too, which must not pass for so many articles that nobody read.
_TELLING = 10


def page_views(
    table: TableLike,
    start: str | date,
    end: str | date,
    *,
    contact: str,
    article: str = "article",
    endpoint: str = "https://wikimedia.org/api/rest_v1",
    cache: str | os.PathLike[str] | None = None,
    refresh: bool = False,
    timeout: str | float = "60s",
) -> pl.DataFrame:
    """The table with a column `views`: how often people read each row's article, from day `start` to `end`.

    `article` is a column of Wikipedia addresses in any language, or of English titles. A row without one has
    no views. `contact`, `cache` and `timeout` are those of `points_of_interest`.
    """
    first, last = _day("start", start), _day("end", end)
    if not _FIRST_DAY <= first <= last < datetime.now(UTC).date():
        raise InputError(
            f"There are no page views from {first} to {last}. Choose days from {_FIRST_DAY} to yesterday, "
            "the earlier one first."
        )
    opened = Table(table, {"article": article})
    frame, rows = opened.records()
    paths = [
        None if text is None else _path(text, opened, row)
        for text, row in zip(id_text(frame[opened.found["article"]]), rows, strict=True)
    ]
    service, days = Service(endpoint, contact, timeout), f"daily/{first:%Y%m%d}/{last:%Y%m%d}"
    saved = Saved(cache, "page views", endpoint, days)
    earlier = None if refresh else saved.read()
    views = {} if earlier is None else dict(earlier.iter_rows())
    if wanted := [path for path in dict.fromkeys(paths) if path and path not in views]:
        with service, stage("Asking for page views", len(wanted)) as progress:
            for path in wanted:
                views[path] = _total(service, f"/metrics/pageviews/per-article/{path}/{days}")
                progress.done += 1
        if len(views) >= _TELLING and not any(views.values()):
            raise service.fault(f"knows none of the {len(views):,} articles. Check them, and the endpoint.")
        saved.write(pl.DataFrame(list(views.items()), _COLUMNS, orient="row"))
    kept = pl.DataFrame([opened.typed(values, may_be_ids=True) for values in frame])
    return kept.with_columns(pl.Series("views", [views.get(path, 0) for path in paths], pl.Int64))


def _day(keyword: str, value: str | date) -> date:
    try:
        return date.fromisoformat(value.isoformat()[:10] if isinstance(value, date) else value)
    except (TypeError, ValueError):
        raise InputError(f"{keyword} is {value!r:.100}, but must be a day, such as '2024-01-31'.") from None


def _path(text: str, table: Table, row: int) -> str:
    """The part of a request that names an article."""
    if found := _ADDRESS.fullmatch(text):
        language, title = found[1], unquote(found[2])
    elif "://" in text:
        raise InputError(
            f"{table.place(row)}: {text!r:.100} is no Wikipedia article. Give its address or title."
        )
    else:
        language, title = "en", text
    # Wikipedia's titles start with a capital. It forgives a small letter, but its counts of views do not.
    title = title[0].upper() + title[1:] if title[0].isascii() else title
    # A title of dots alone would otherwise climb the path.
    title = quote(title.replace(" ", "_"), safe="") if title.strip(".") else "%2E" * len(title)
    return f"{language}.wikipedia.org/all-access/user/{title}"


def _total(service: Service, path: str) -> int:
    answer = service.get(path, may_lack=True)
    try:
        return 0 if answer is None else sum(int(day["views"]) for day in answer.content["items"])
    except (KeyError, TypeError, ValueError):
        raise service.fault("sent something other than page views. Check the endpoint.") from None
