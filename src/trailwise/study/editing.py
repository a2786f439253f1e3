"""A study file, changed as its author would: comments, order and layout stay."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.container import OutOfOrderTableProxy
from tomlkit.items import Array, Comment, Table, Whitespace

from trailwise.study.paths import Folder
from trailwise.study.schema import TABLE_KEYS, VERSION
from trailwise.study.syntax import Source
from trailwise.tables.databases import without_passwords
from trailwise.wording import plain


@dataclass(frozen=True)
class Draft:
    """A study file. Each method gives a new one."""

    _source: str = f"version = {VERSION}\n"
    _steps: tuple[dict[str, Any], ...] = ()

    @property
    def text(self) -> str:
        document = tomlkit.parse(self._source)
        if isinstance(inline := document.get("prepare"), Array):
            inline.extend(map(_item, self._steps))
            return tomlkit.dumps(document)
        # Beside the other steps, they would come between the next section and the comment above that.
        lines = (tomlkit.dumps({key: _item(value) for key, value in step.items()}) for step in self._steps)
        steps = "".join(f"\n[[prepare]]\n{line}" for line in lines)
        return f"{self._source.rstrip()}\n{steps}"

    def with_keys(self, section: str, keys: Mapping[str, Any]) -> "Draft":
        """With these keys set in a section, or at the top for "". None takes a key out."""
        document = tomlkit.parse(self._source)
        if section and section not in document and any(value is not None for value in keys.values()):
            document[section] = tomlkit.table()
        if isinstance(document.get(section), OutOfOrderTableProxy):
            # tomlkit cannot safely edit a section that is in pieces, as dotted keys make it.
            whole = document[section].unwrap()
            del document[section]
            document[section] = {key: _item(value) for key, value in whole.items()}
        table = document.get(section, {}) if section else document
        # The comments after a section's last key are mostly about the next section, and so stay last.
        body = table.value.body if isinstance(table, Table) else []
        last: list[Any] = []
        while body and isinstance(body[-1][1], Comment | Whitespace):
            last.insert(0, body.pop())
        for key, value in keys.items():
            if value is None:
                table.pop(key, None)
            elif table.get(key) != value:
                table[key] = _item(value)
        body.extend(last)
        return replace(self, _source=tomlkit.dumps(document))

    def with_hypotheses(self, formulas: Mapping[str, str | None]) -> "Draft":
        """With these formulas, in this order, since each may use those above it. None takes one out."""
        wanted = [name for name, formula in formulas.items() if formula is not None]
        present = [name for name in tomlkit.parse(self._source).get("hypotheses", {}) if name in wanted]
        settled = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(wanted, present, strict=False))))
        without = self.with_keys("hypotheses", dict.fromkeys(present[settled:]))
        return without.with_keys("hypotheses", formulas)

    def with_step(self, step: dict[str, Any]) -> "Draft":
        """With one more [[prepare]], after the others."""
        return replace(self, _steps=(*self._steps, step))

    def with_note(self, note: str) -> "Draft":
        """With a comment after the sections."""
        lines = "".join(f"# {plain(line)}\n" for line in note.splitlines())
        return replace(self, _source=f"{self._source.rstrip()}\n\n{lines}")

    def without_passwords(self) -> "Draft":
        """For the author's own text alone. A cut through quotes would turn another's text into code."""
        if (source := without_passwords(self._source)) == self._source:
            return self
        note = "The database's password was left out. Put it back, or set PGPASSWORD."
        return replace(self, _source=source).with_note(note)


def anchored_keys(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Keys of [trails] whose paths start in the working directory, with those paths made whole."""
    here, anchored = Folder(Path.cwd()), dict(keys)
    for key, value in keys.items():
        if key == "space":
            anchored[key] = anchored_formula(value)
        elif key in TABLE_KEYS:
            table = {"path": value} if isinstance(value, str) else value
            path = here.resolve(table["path"])
            anchored[key] = {**table, "path": path} if len(table) > 1 else path
    return anchored


def anchored_formula(formula: str) -> str:
    """Likewise, a formula. Any text in it that names a file is taken for a path."""
    tree, here, changed = Source.of(formula).tree(), Folder(Path.cwd()), False
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        for node in (*call.args, *(keyword.value for keyword in call.keywords)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and "." in node.value[:4096]:
                known = len(here.named)
                path = here.resolve(node.value)
                if any(map(_is_file, here.named[known:])):
                    node.value, changed = path, True
    return ast.unparse(tree) if changed else formula


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _item(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _item(each) for key, each in value.items()})
    return table
