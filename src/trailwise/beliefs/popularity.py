"""Moved to `catalogue/`."""

from trailwise.beliefs.catalogue.target import Target

__all__ = ["Target"]
