"""Moved to `catalogue/`."""

from trailwise.beliefs.catalogue.degree import MOST_LINKS, Degree

__all__ = ["MOST_LINKS", "Degree"]
