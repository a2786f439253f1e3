"""Moved to `catalogue/`."""

from trailwise.beliefs.catalogue.matrix import Matrix

__all__ = ["Matrix"]
