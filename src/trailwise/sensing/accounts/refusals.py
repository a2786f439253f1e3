"""The ways in which a request can be turned down."""

from trailwise.errors import TrailwiseError


class NotSignedIn(TrailwiseError):
    """Credentials are missing or wrong."""


class Forbidden(TrailwiseError):
    """The visitor may know of the thing, but may not do this to it."""


class Missing(TrailwiseError):
    """The thing does not exist, or the visitor may not know that it does."""


class Conflict(TrailwiseError):
    """A name is taken, or the change would break a rule."""


class TooManyAttempts(TrailwiseError):
    def __init__(self, what: str, seconds: int) -> None:
        super().__init__(f"Too many {what}. Try again in {-(-seconds // 60)} min.")
        self.seconds = seconds
