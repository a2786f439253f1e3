"""What all the JSON forms that users fill in have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

# PostgreSQL has no place for a zero byte.
_STORABLE = r"^[^\x00]*$"

Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=_STORABLE)]
Title = Annotated[Line, StringConstraints(min_length=1)]
Paragraph = Annotated[str, StringConstraints(max_length=2000, pattern=_STORABLE)]


class Form(BaseModel):
    """A misspelt key is refused, since ignoring `{"raed": "closed"}` would leave a feed open."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)
