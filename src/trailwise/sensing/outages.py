"""What the operator, and nobody else, is told of an outage."""

from trailwise.sensing.database import Unavailable


def cause_of(fault: Unavailable) -> str:
    """The first line of the driver's own message, which holds no statement and no data."""
    cause = getattr(fault.__cause__, "orig", fault.__cause__) or fault
    return str(cause).partition("\n")[0]
