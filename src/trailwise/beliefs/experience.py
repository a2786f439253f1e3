"""Moved to `catalogue/`."""

from trailwise.beliefs.catalogue.observed import Observed, matched

__all__ = ["Observed", "matched"]
