"""Ids such as `Home` and `home`, which may be one state, kind or key, or two.

What cannot be seen counts as letter case does: a zero-width space, or a doubled one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from trailwise.errors import InputError

Whose = Callable[[str], str]
"""For an id, what a message calls the place that has it."""

_UNFOLDED = r"[^ -@\[-~]|  "
_ODD = r"[^ -~]|  "
_INVISIBLE = r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]"
_CODE, _RANDOM = "^[0-9A-Za-z_-]{8,}$", "([a-z][0-9_-]*[A-Z].*){2}"
_LETTERS = 26


def one_of_each(ids: pl.Series, letter_case: str | None, whose: Whose) -> pl.Series:
    """Distinct ids as states. Where case is ignored, the spelling that sorts last stands for the others.

    >>> one_of_each(pl.Series(["HOME", "Home", "Cart"]), "ignore", str).to_list()
    ['Home', 'Cart']
    """
    if letter_case == "keep" or not ids.str.contains(_UNFOLDED).any():
        return ids
    keys = _folded(ids)
    if keys.hash().n_unique() == len(ids) or (letter_case is None and _are_codes(ids)):
        return ids
    twins = pl.DataFrame({"id": ids, "key": keys}).filter(keys.is_duplicated()).sort("key", "id")
    spare = twins.filter(~pl.col("key").is_last_distinct())["id"]
    if letter_case is None and len(spare):
        first, second = twins["id"].head(2)
        more = f" In all, {len(twins):,} ids have such a twin." if len(twins) > 2 else ""
        raise _question(first, whose(first), second, whose(second), more)
    return ids.filter(~ids.is_in(spare.implode()))


def in_one_spelling(values: pl.Series, letter_case: str | None, whose: Whose) -> pl.Series:
    """Text that may repeat, with each value spelled as in `one_of_each`."""
    distinct = values.drop_nulls().unique()
    kept = one_of_each(distinct, letter_case, whose)
    if len(kept) == len(distinct):
        return values
    return Speller(kept, letter_case).respelled(values, whose).alias(values.name)


def case_of_words(words: pl.Series, letter_case: str | None) -> str | None:
    """People type tags and words in any case, so only short ones and codes leave a doubt."""
    if letter_case is None and (words.str.len_chars() > 3).any() and not _are_codes(words):
        return "ignore"
    return letter_case


@dataclass(frozen=True, eq=False)
class Speller:
    """Finds the state that an id spells in another case."""

    states: pl.Series
    letter_case: str | None
    owner: str = "the table of states"

    def respelled(self, ids: pl.Series, whose: Whose) -> pl.Series:
        """For ids that are no states, the one state that each stands for, or null."""
        distinct = ids.drop_nulls().unique()
        if self.letter_case == "keep" or distinct.is_empty() or self._by_key.is_empty():
            return ids.clear(len(ids))
        found = pl.DataFrame({"id": distinct, "key": _folded(distinct)}).join(self._by_key, on="key")
        if self.letter_case is None and len(found):
            own, state = found.sort("id")["id", "state"].row(0)
            raise _question(own, whose(own), state, self.owner)
        return ids.to_frame("id").join(found, on="id", how="left", maintain_order="left")["state"]

    @cached_property
    def _by_key(self) -> pl.DataFrame:
        keyed = pl.DataFrame({"key": _folded(self.states), "state": self.states})
        lone = keyed.filter(pl.col("key").is_unique())
        # States that differ in case alone prove that it matters.
        matters = self.letter_case is None and (len(lone) < len(keyed) or _are_codes(self.states))
        return lone.clear() if matters else lone


def _folded(ids: pl.Series) -> pl.Series:
    if ids.str.contains(_ODD).any():
        ids = ids.str.replace_all(_INVISIBLE, "").str.replace_all(r"\s+", " ").str.strip_chars()
    return ids.str.to_lowercase()


def _are_codes(ids: pl.Series) -> bool:
    """Ids in base 62 or 64, such as Spotify's and YouTube's, have one length and change case at random.

    So do single letters, where there are too many for one case.
    """
    if len(ids) > _LETTERS and ids.str.len_chars().max() == 1:
        return True
    is_even = ids.str.len_bytes().n_unique() == 1 and ids.str.contains(_CODE).all()
    return is_even and 2 * ids.str.contains(_RANDOM).sum() >= len(ids)


def _question(first: str, has_first: str, second: str, has_second: str, more: str = "") -> InputError:
    is_case = first.lower() == second.lower()
    show, how = (repr, "letter case") if is_case else (ascii, "letter case or in what cannot be seen")
    also = "" if has_second == has_first else f"{has_second.replace('The ', 'the ', 1)} has "
    return InputError(
        f"{has_first} has {show(first):.100}, and {also}{show(second):.100}. They differ only in {how}."
        f"{more} If they are one, make the trails with letter_case='ignore', and if they are two, with "
        "letter_case='keep'."
    )
