"""Moved to `catalogue/`."""

from trailwise.beliefs.catalogue.near import Near

__all__ = ["Near"]
