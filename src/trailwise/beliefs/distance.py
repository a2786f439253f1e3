"""Moved to `catalogue/`."""

from trailwise.beliefs.catalogue.decay import Decay, power_of
from trailwise.beliefs.catalogue.gravity import Gravity

__all__ = ["Decay", "Gravity", "power_of"]
