"""Processors turn raw content into points. Other packages add theirs through an entry point."""

from trailwise.sensing.processors.chain import Chain, preview
from trailwise.sensing.processors.contract import Point, Processor

__all__ = ["Chain", "Point", "Processor", "preview"]
