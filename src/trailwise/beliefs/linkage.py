"""Moved to `catalogue/`."""

from trailwise.beliefs.catalogue.links import Links, unknown_ids

__all__ = ["Links", "unknown_ids"]
