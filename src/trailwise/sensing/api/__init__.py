"""The platform's HTTP interface. A route parses, checks the right, and calls."""

from trailwise.sensing.api.application import sensing_app
from trailwise.sensing.api.service import Settings

__all__ = ["Settings", "sensing_app"]
