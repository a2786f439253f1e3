"""`similar`: people go to what resembles where they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import own_matrix, refusal, require_column, require_flag
from trailwise.beliefs.shapes import Shape
from trailwise.beliefs.states import States
from trailwise.beliefs.vectors import cosines, stacked, tf_idf
from trailwise.units import is_number

_TEXT_DEFAULTS = {"max_df": 1.0, "min_df": 1, "sublinear_tf": False, "stop_words": None}


@dataclass(frozen=True, eq=False, repr=False)
class Similar(Belief):
    """w[i,j] = the cosine of the vectors of i and j. A negative cosine counts as 0.

    `vectors` is a column of text, which becomes TF-IDF vectors; a column of lists; a list of columns of
    numbers; or a NumPy or SciPy matrix with one row per state. The other options are those of
    scikit-learn's TfidfVectorizer.

    >>> Similar("text", max_df=0.8, sublinear_tf=True)
    similar('text', max_df=0.8, sublinear_tf=True)
    """

    vectors: Any
    max_df: float = 1.0
    min_df: float = 1
    sublinear_tf: bool = False
    stop_words: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        what, vectors = "The first argument of similar", self.vectors
        if isinstance(vectors, str | pl.Expr):
            require_column(what, vectors, "text")
        elif isinstance(vectors, list | tuple) and vectors and all(map(_is_column, vectors)):
            object.__setattr__(self, "vectors", tuple(vectors))
        else:
            expected = "a column of the states, a list of columns, or a matrix with one row per state"
            object.__setattr__(self, "vectors", own_matrix(what, vectors, expected))
        for name, value in (("max_df", self.max_df), ("min_df", self.min_df)):
            if not (is_number(value) and (value >= 1 if isinstance(value, Integral) else 0 <= value <= 1)):
                raise refusal(name, value, "a share of the texts from 0.0 to 1.0, or a whole number of texts")
        require_flag("sublinear_tf", self.sublinear_tf)
        words = self.stop_words
        if isinstance(words, list | tuple | set | frozenset) and all(isinstance(each, str) for each in words):
            object.__setattr__(self, "stop_words", tuple(sorted(words)))
        elif not (words is None or (isinstance(words, str) and words == "english")):
            raise refusal("stop_words", words, "'english' or a list of words")

    def shape(self, states: States, *parts: Shape) -> Shape:
        options = {name: getattr(self, name) for name in _TEXT_DEFAULTS}
        if isinstance(self.vectors, tuple):
            read = pl.DataFrame(
                np.column_stack([states.numbers(each) for each in self.vectors]), orient="row"
            )
        elif _is_column(self.vectors):
            remedy = "Fill it in. For a text, coalesce(text, '') makes such a state similar to none."
            read = states.complete(states.column(self.vectors), remedy).to_frame()
        else:
            read = states.ids.to_frame()
        is_text = _is_column(self.vectors) and read.dtypes[0] in (pl.String, pl.Categorical, pl.Enum)
        if not is_text and options != _TEXT_DEFAULTS:
            raise states.fault("these options are for a column of text. Leave them out for given vectors.")

        def vectors() -> Any:
            if is_text:
                return tf_idf(states, read.to_series(), options)
            if _is_column(self.vectors):
                return stacked(states, read.to_series())
            return read.to_numpy() if isinstance(self.vectors, tuple) else self.vectors

        return states.remember(read, lambda: cosines(states, vectors()))


def _is_column(value: object) -> bool:
    return isinstance(value, str | pl.Expr)
