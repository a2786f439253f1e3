"""Published formats of counted transitions. Each gives the columns source, target and count."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from trailwise.errors import InputError
from trailwise.tables.files import File, TableFile
from trailwise.tables.parts import Part

_LONGEST_HEADER = 1000
# No article's title starts with a small letter, so these are the names of sources outside the wiki.
_OUTSIDE = "^other(-[a-z]+)?$"
# Newer releases put a title that has quotes between quotes, and a backslash before its own.
_QUOTED = r'^"([^"\\]|\\.)*\\"([^"\\]|\\.)*"$'
_PAIR = "[^\t;,]+;[^\t;,]+"
_CLICKSTREAM = ("prev", "curr", "type", "n")
_OURS = {
    "prev": "source",
    "prev_title": "source",
    "curr": "target",
    "curr_title": "target",
    "n": "count",
    "type": "type",
}


class _Lines(Part):
    """Lines with tabs, in which a quote never hides a tab or the end of a line."""

    is_streamed = True

    def __init__(self, file: File, told: TableFile, columns: list[str], mark: bytes) -> None:
        super().__init__(file.name, columns, is_text=True, file=file)
        self._file, self._encoding = file, told.encoding
        self.expected_rows = file.expected_count(mark)

    def _lines(self) -> Iterator[pl.DataFrame]:
        """`line`, from 1, and `text`."""
        done = 0
        for text in self._file.texts(self._encoding):
            lines = pl.Series([text.removesuffix("\n")]).str.split("\n")[0].str.strip_chars_end(" ")
            yield lines.to_frame("text").with_columns(line=pl.int_range(pl.len()) + done + 1)
            done += len(lines)

    def _require_none(self, faulty: pl.DataFrame, expected: str) -> None:
        if len(faulty):
            raise InputError(
                f"{self.name}, line {faulty['line'][0]:,} has {faulty['text'][0]!r:.80}, but {expected}."
            )


class Clickstream(_Lines):
    """Wikimedia's monthly counts of (referrer, article). The releases up to 2017 have a header.

    A row that the format's variant leaves out is blank, so that the others keep their lines.
    """

    def __init__(self, file: File, told: TableFile) -> None:
        super().__init__(file, told, ["source", "target", "count", "type"], b"\n")
        with file.text(told.encoding) as stream:
            first = stream.readline(_LONGEST_HEADER).strip().split("\t")
        self._has_header = {"source", "target", "count"} <= {_OURS.get(name) for name in first}
        self._names, self._variant = first if self._has_header else list(_CLICKSTREAM), told.format
        if self._variant == "clickstream-links" and "type" not in self._names:
            raise InputError(
                f"{file.name} has no column 'type', which says what is a link. Use a later release."
            )

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        width, text = len(self._names), pl.col("text")
        expected = (
            f"a row of the clickstream has {width} cells with tabs between them: {', '.join(self._names)}"
        )
        cells = text.str.split_exact("\t", width - 1).struct.rename_fields(self._names).struct.unnest()
        kept = (pl.col("line") > int(self._has_header)) & (text != "")
        if self._variant != "clickstream-all":
            kept &= ~pl.col("source").str.contains(_OUTSIDE)
        if self._variant == "clickstream-links":
            kept &= pl.col("type") == "link"
        for lines in self._lines():
            self._require_none(
                lines.filter(text != "", text.str.count_matches("\t", literal=True) != width - 1), expected
            )
            rows = lines.with_columns(pl.lit(None, pl.String).alias("type")).with_columns(cells)
            rows = rows.rename(_OURS, strict=False).select(
                pl.when(kept).then(pl.col(name)).alias(name) for name in columns
            )
            yield pl.DataFrame([_unquoted(values) for values in rows])

    def place(self, row: int) -> str:
        return f"{self.name}, line {row + 1:,}"


def _unquoted(titles: pl.Series) -> pl.Series:
    at = titles.str.starts_with('"').arg_true()
    at = at.filter(titles.gather(at).str.contains(_QUOTED))
    bare = titles.gather(at).str.slice(1).str.head(-1).str.replace_all(r'\\(["\\])', "${1}")
    return titles.scatter(at, bare) if len(at) else titles


def _pairs(rows: pl.DataFrame, expected: int) -> pl.DataFrame | None:
    """`target` and `count`, unless a pair is malformed. They are a CSV whose lines end in commas."""
    buffer = io.BytesIO()
    rows.write_csv(buffer, line_terminator=",", quote_style="never")
    text, schema = buffer.getvalue(), {"target": pl.String, "count": pl.String}
    if b"\t" in text or np.count_nonzero(np.frombuffer(text, np.uint8) == ord(";")) != expected:
        return None
    pairs = pl.read_csv(
        text,
        has_header=False,
        skip_lines=1,
        separator=";",
        eol_char=",",
        quote_char=None,
        schema=schema,
        truncate_ragged_lines=True,
        extra_columns="ignore",
        missing_columns="insert",
        raise_if_empty=False,
    )
    return pairs if len(pairs) == expected and not any(values.has_nulls() for values in pairs) else None


class SparkTrailsRows(_Lines):
    """A matrix with a row on each line, as in `0<TAB>0;1,1;6`: the source, then pairs of target and value."""

    def __init__(self, file: File, told: TableFile) -> None:
        super().__init__(file, told, ["source", "target", "count"], b";")

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return (cells.select(columns) for cells in self._cells())

    def _cells(self) -> Iterator[pl.DataFrame]:
        expected = (
            "a row of SparkTrails is a source, a tab, and then target;value pairs with commas between them"
        )
        text, source = pl.col("text"), pl.col("source")
        for lines in self._lines():
            rows = lines.filter(text.str.strip_chars() != "")
            self._require_none(rows.filter(~text.str.contains("^[^\t;,]+\t")), expected)
            halves = text.str.splitn("\t", 2).struct.rename_fields(["source", "text"]).struct.unnest()
            rows = rows.select("line", halves).with_columns(text.str.strip_chars(", \t"))
            # A row without cells still names a state.
            rows = rows.with_columns(pl.when(text == "").then(source + ";0").otherwise(text).alias("text"))
            sizes = rows["text"].str.count_matches(",", literal=True).to_numpy() + 1
            if (pairs := _pairs(rows.select("text"), int(sizes.sum()))) is None:
                cells = rows.with_columns(text.str.split(",")).explode("text")
                self._require_none(cells.filter(~text.str.contains(f"^{_PAIR}$")), expected)
            assert pairs is not None
            yield rows.select("line", "source")[np.repeat(np.arange(len(rows)), sizes)].hstack(pairs)

    def place(self, row: int) -> str:
        for cells in self._cells():
            if row < len(cells):
                return f"{self.name}, line {cells['line'][int(row)]:,}"
            row -= len(cells)
        return self.name
