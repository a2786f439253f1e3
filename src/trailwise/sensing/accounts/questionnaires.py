"""A feed's questions. A set of answers is stored as an ordinary point."""

import json
from typing import Annotated, Literal, Self

import sqlalchemy as sa
from pydantic import Field, StrictFloat, StringConstraints, model_validator

from trailwise.errors import InputError, did_you_mean, listing
from trailwise.sensing.accounts import clock
from trailwise.sensing.accounts.forms import Form, Line, Paragraph, Title
from trailwise.sensing.accounts.tables import feeds
from trailwise.sensing.database import Database
from trailwise.sensing.processors.fields import LAST_TIME

MOST_QUESTIONS = 50


class Question(Form):
    """A `scale` takes a whole number from `low` to `high`, by default 1 to 5."""

    name: Annotated[str, StringConstraints(pattern=r"^[\w-]{1,40}$")]
    text: Title
    kind: Literal["scale", "choice", "number", "text"] = "text"
    choices: list[Title] = Field(default=[], max_length=50)
    low: float | None = None
    high: float | None = None
    required: bool = False

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if self.kind == "choice" and len(set(self.choices)) < 2:
            raise ValueError("a choice needs two or more choices")
        if self._range[0] >= self._range[1]:
            raise ValueError("low must be less than high")
        return self

    @property
    def _range(self) -> tuple[float, float]:
        low, high = (1, 5) if self.kind == "scale" else (-1e15, 1e15)
        return low if self.low is None else self.low, high if self.high is None else self.high

    def check(self, answer: float | str) -> None:
        low, high = self._range
        is_in_range = isinstance(answer, float) and low <= answer <= high
        fits, wanted = {
            "scale": (is_in_range and float(answer).is_integer(), f"a whole number from {low:g} to {high:g}"),
            "number": (is_in_range, f"a number from {low:g} to {high:g}"),
            "choice": (answer in self.choices, f"one of {listing(self.choices)}"),
            "text": (isinstance(answer, str), "a text"),
        }[self.kind]
        if not fits:
            raise InputError(f"The answer to {self.name!r} is {answer!r:.80}, but must be {wanted}.")


class Answers(Form):
    """With `time`, sending the same answers again stores them once."""

    answers: dict[Line, StrictFloat | Paragraph | None] = Field(max_length=MOST_QUESTIONS)
    time: int | None = Field(default=None, gt=0, le=LAST_TIME)
    lat: float | None = Field(default=None, ge=-90, le=90)
    lon: float | None = Field(default=None, ge=-180, le=180)


class Questionnaire(Form):
    title: Line = ""
    questions: list[Question] = Field(default=[], max_length=MOST_QUESTIONS)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({question.name.casefold() for question in self.questions}) < len(self.questions):
            raise ValueError("each question needs a name of its own")
        return self

    def content(self, sent: Answers) -> bytes:
        """What to store for these answers, if they fit the questions."""
        questions = {question.name: question for question in self.questions}
        given = {name: answer for name, answer in sent.answers.items() if answer not in (None, "")}
        for name, answer in given.items():
            if name not in questions:
                raise InputError(
                    f"The questionnaire has no question {name!r}.{did_you_mean(name, questions)}"
                )
            questions[name].check(answer)
        if lacking := [
            name for name, question in questions.items() if question.required and name not in given
        ]:
            raise InputError(f"An answer is needed to {listing(lacking)}.")
        if not given:
            raise InputError("Answer at least one question.")
        if (sent.lat is None) != (sent.lon is None):
            raise InputError("Give both lat and lon, or neither.")
        record = {**sent.model_dump(exclude_none=True), "answers": given, "time": sent.time or clock.now()}
        return json.dumps(record).encode()


def questionnaire_of(db: Database, feed: int) -> Questionnaire:
    with db.read() as connection:
        stored = connection.scalar(sa.select(feeds.c.questionnaire).where(feeds.c.id == feed))
    return Questionnaire.model_validate(stored or {})


def set_questionnaire(db: Database, feed: int, questionnaire: Questionnaire) -> None:
    with db.write() as connection:
        connection.execute(
            feeds.update().where(feeds.c.id == feed).values(questionnaire=questionnaire.model_dump())
        )
