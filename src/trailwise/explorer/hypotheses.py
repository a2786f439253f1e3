"""The hypotheses on the page: those it was opened with, and those typed into it."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from trailwise.errors import LimitError, StudyError, TrailwiseError, did_you_mean, listing
from trailwise.inference.hypotheses import Hypothesis
from trailwise.study.formulas import Formulas, names_in
from trailwise.study.paths import Folder
from trailwise.study.sandbox import NoFolder, guarded_functions
from trailwise.study.vocabulary import FUNCTIONS
from trailwise.tables.databases import without_passwords
from trailwise.wording import is_plain, short_formula

MOST_HYPOTHESES = 100
BASELINES = ("uniform", "stay")


class Entry(NamedTuple):
    hypothesis: Hypothesis
    formula: str | None = None
    """None for one that was made in Python."""
    folder: Folder | None = None
    """Where its paths start. A formula from the page has none, and may have no paths."""
    size: tuple[int, int] = (1, 1)

    @property
    def shown(self) -> str:
        if self.formula and not self.folder:
            # It names no database, and a cut would make it another, unchecked formula.
            return self.formula
        return without_passwords(self.formula or short_formula(repr(self.hypothesis)))

    @property
    def written(self) -> str | None:
        """For a study file. One from Python has the formula it prints as, if that reads back the same."""
        if self.formula:
            return self.shown
        text, defined = repr(self.hypothesis), Formulas()
        try:
            defined.define("", text, Folder())
        except TrailwiseError:
            return None
        # A parameter that is used twice prints twice, and would come back as two.
        again = defined.hypotheses[""]
        is_same = repr(again) == text and len(again.parameters) == len(self.hypothesis.parameters)
        return without_passwords(text) if is_same else None

    @property
    def uses(self) -> set[str]:
        return names_in(self.formula) if self.formula else set()


@dataclass(frozen=True, eq=False)
class Definitions:
    """Hypotheses by name, in order. One that an edit does not touch stays the same object."""

    entries: Mapping[str, Entry]

    @classmethod
    def of_formulas(cls, formulas: Mapping[str, str], folder: Folder) -> "Definitions":
        defined, entries = Formulas(), {}
        for name, formula in formulas.items():
            defined.define(name, formula, folder)
            entries[name] = Entry(defined.hypotheses[name], formula, folder, defined.sizes[name])
        return cls(entries)

    @property
    def hypotheses(self) -> dict[str, Hypothesis]:
        return {name: entry.hypothesis for name, entry in self.entries.items()}

    def with_formula(self, name: str, formula: str, columns: Collection[str]) -> "Definitions":
        """With a formula from the page under that name, and those that use it made anew."""
        if not name.strip() or not is_plain(name):
            raise StudyError("Give the hypothesis a name of one line, such as nearby.")
        if name in BASELINES:
            raise StudyError(f"{name!r} is the name of a baseline. Choose another.")
        if name in self.entries and formula == self.entries[name].shown:
            return self
        if name not in self.entries and len(self.entries) >= MOST_HYPOTHESES:
            raise LimitError(f"The page holds up to {MOST_HYPOTHESES} hypotheses. Remove one first.")
        stale, names = {name, *self._users_of(name)}, list(dict.fromkeys([*self.entries, name]))
        defined, guarded, entries = Formulas(names), guarded_functions(columns), {}
        for each in names:
            if each not in stale:
                entries[each] = self.entries[each]
                defined.adopt(each, entries[each].hypothesis, entries[each].size)
                continue
            text, folder = (formula, None) if each == name else self.entries[each][1:3]
            try:
                defined.define(each, text or "", folder or NoFolder(), FUNCTIONS if folder else guarded)
            except TrailwiseError as fault:
                raise fault if each == name else StudyError(f"{each!r} uses {name!r}. {fault}") from None
            entries[each] = Entry(defined.hypotheses[each], text, folder, defined.sizes[each])
        return Definitions(entries)

    def without(self, name: str) -> "Definitions":
        require_named(name, self.entries)
        if users := list(self._users_of(name)):
            raise StudyError(f"{name!r} is used by {listing(users)}. Change or remove that first.")
        return Definitions({each: entry for each, entry in self.entries.items() if each != name})

    def _users_of(self, name: str) -> Iterator[str]:
        spelled = {unicodedata.normalize("NFKC", name)}
        for each, entry in self.entries.items():
            if entry.uses & spelled:
                spelled.add(unicodedata.normalize("NFKC", each))
                yield each


def require_named(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise StudyError(
            f"No hypothesis is named {name!r:.80}. There are {listing(known) or 'none'}."
            f"{did_you_mean(name, known)}"
        )
