"""Seeded generators of trails whose causes are known, and readers of published formats."""

from trailwise.datasets.city import Town, town
from trailwise.datasets.planted import homophile_walkers, two_chains
from trailwise.datasets.published import (
    clickstream,
    clickstream_links,
    sparktrails_belief,
    sparktrails_counts,
)
from trailwise.datasets.soccer import soccer_game
from trailwise.datasets.walkers import Experiment, random_walkers

__all__ = [
    "Experiment",
    "Town",
    "clickstream",
    "clickstream_links",
    "homophile_walkers",
    "random_walkers",
    "soccer_game",
    "sparktrails_belief",
    "sparktrails_counts",
    "town",
    "two_chains",
]
