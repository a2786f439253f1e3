"""An invented town and its visitors, for the demo and the manual."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.datasets.randomness import generator

# For each category: its places, and the words that describe them.
_PLACES = {
    "sight": (
        "Cathedral, Market Square, Old Bridge, Town Hall, Clock Tower, Hill Castle, City Gate, Abbey Ruins",
        "historic medieval stone tower landmark architecture view guided tour",
    ),
    "museum": (
        "Art Gallery, Town Museum, Toy Museum, Science Hall, Print Works, Maritime Museum, Glass Studio, "
        "Poet's House",
        "collection exhibition paintings historic gallery guided tour workshop indoor",
    ),
    "park": (
        "Rose Garden, Riverside Walk, Botanic Garden, Deer Park, Swan Pond, Vineyard Path, Linden Green, "
        "Island Beach",
        "garden trees lawn picnic walk flowers view river outdoor",
    ),
    "food": (
        "Corner Bakery, Fish Market, Wine Cellar, Brewery, Tea House, Ice Cream Parlour, Food Hall, "
        "Bridge Cafe",
        "lunch coffee local terrace wine cake tasting river market",
    ),
    "shop": (
        "Arcade, Flea Market, Book Lane, Pottery Yard, Spice Shop, Weavers' Row, Record Store, Hat Maker",
        "gifts crafts local market antiques handmade souvenirs workshop indoor",
    ),
    "transport": (
        "Central Station, Cable Car, Ferry Pier, Coach Stop, Bike Hire, Harbour",
        "tickets timetable departure platform ride connection river view",
    ),
}
# Rides that carry people far, which neither nearness nor popularity predicts.
_RIDES = {"Cable Car": "Hill Castle", "Ferry Pier": "Island Beach", "Central Station": "Market Square"}
# Metres east and north of the centre, for the places whose position matters.
_SITES = {
    "Market Square": (0, 0),
    "Cathedral": (180, 120),
    "Cable Car": (-350, 300),
    "Hill Castle": (-1250, 1000),
    "Ferry Pier": (350, -350),
    "Island Beach": (1300, -950),
    "Central Station": (950, 900),
}
_VIEWS = {"Market Square": 9200, "Cathedral": 7400, "Cable Car": 2600, "Ferry Pier": 2100}
_COUNTRIES = {"DE": 0.35, "FR": 0.2, "GB": 0.15, "US": 0.15, "JP": 0.1, "BR": 0.05}
_CENTRE = (49.5, 9.5)
_METRES_PER_DEGREE = 111_195
_SIGMA = 400
_LONGEST_DAY = 12


@dataclass(frozen=True)
class Town:
    """Three tables.

    visits: user_id, poi, timestamp. pois: poi, name, category, lat, lon, views, text.
    users: user_id, country, age.
    """

    visits: pl.DataFrame
    pois: pl.DataFrame
    users: pl.DataFrame


def town(users: int = 1500, seed: int = 0) -> Town:
    """Visitors who walk to popular places nearby, for one to three days each.

    Three things depart from that rule, for an analysis to find. Rides lead from the cable car, the ferry
    pier and the station to one far place each. A day's first two moves often go to a popular place, however
    far. And visitors from 60 on prefer museums.

    >>> town(users=100).pois.columns
    ['poi', 'name', 'category', 'lat', 'lon', 'views', 'text']
    """
    random = generator(seed, users=users)
    pois, positions = _places(random)
    people = pl.DataFrame(
        {
            "user_id": [f"u{number:04}" for number in range(1, users + 1)],
            "country": random.choice(list(_COUNTRIES), users, p=list(_COUNTRIES.values())),
            "age": random.integers(16, 80, users),
        }
    )
    return Town(_visits(random, pois, positions, people), pois, people)


def _places(random: np.random.Generator) -> tuple[pl.DataFrame, NDArray[np.float64]]:
    rows, positions = [], []
    for category, (names, words) in _PLACES.items():
        for name in names.split(", "):
            east, north = _SITES.get(name, random.uniform(-1, 1, 2) * (1150, 900))
            positions.append((east, north))
            rows.append(
                {
                    "poi": name.lower().replace("'", "").replace(" ", "_"),
                    "name": name,
                    "category": category,
                    "lat": round(_CENTRE[0] + north / _METRES_PER_DEGREE, 5),
                    "lon": round(_CENTRE[1] + east / _METRES_PER_DEGREE / np.cos(np.radians(_CENTRE[0])), 5),
                    "views": _VIEWS.get(name, int(random.lognormal(6.6, 0.9))),
                    "text": " ".join([name.lower(), *random.choice(words.split(), 5, replace=False)]),
                }
            )
    return pl.DataFrame(rows), np.array(positions, dtype=float)


def _chains(pois: pl.DataFrame, positions: NDArray[np.float64]) -> NDArray[np.float64]:
    """Transition probabilities, by [from 60 on, early in the day, source, target]."""

    def rows(weights: NDArray[np.float64]) -> NDArray[np.float64]:
        weights = weights * (1 - np.eye(len(pois)))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    near = np.exp(-((positions[:, None] - positions) ** 2).sum(axis=2) / (2 * _SIGMA**2))
    views, names = pois["views"].to_numpy(), pois["name"].to_list()
    tastes = (views, views * np.where(pois["category"] == "museum", 4, 1))
    chains = np.array(
        [[(1 - far) * rows(near * taste) + far * rows(taste) for far in (0.03, 0.45)] for taste in tastes]
    )
    for start, end in _RIDES.items():
        chains[:, :, names.index(start)] *= 0.55
        chains[:, :, names.index(start), names.index(end)] += 0.45
    return chains


def _visits(
    random: np.random.Generator, pois: pl.DataFrame, positions: NDArray[np.float64], people: pl.DataFrame
) -> pl.DataFrame:
    stays = random.choice([1, 2, 3], len(people), p=[0.6, 0.3, 0.1])
    walker = np.repeat(np.arange(len(people)), stays)
    walks = len(walker)
    day = random.integers(0, 150, len(people))[walker] + np.arange(walks) - (stays.cumsum() - stays)[walker]
    older = (people["age"].to_numpy()[walker] >= 60).astype(int)

    below = _chains(pois, positions).cumsum(axis=3)[..., :-1]
    places = [random.integers(0, len(pois), walks)]
    for step in range(1, _LONGEST_DAY):
        places.append((below[older, int(step <= 2), places[-1]] < random.random((walks, 1))).sum(axis=1))

    seconds = random.integers(15 * 60, 55 * 60, (walks, _LONGEST_DAY)).cumsum(axis=1)
    seconds += (day * 86_400 + random.integers(8 * 3600, 12 * 3600, walks))[:, None]
    made = np.arange(_LONGEST_DAY) < random.integers(3, _LONGEST_DAY + 1, (walks, 1))
    return pl.DataFrame(
        {
            "user_id": people["user_id"].gather(np.repeat(walker, made.sum(axis=1))),
            "poi": pois["poi"].gather(np.transpose(places)[made]),
            "timestamp": np.datetime64(datetime(2024, 5, 1), "ms") + seconds[made].astype("timedelta64[s]"),
        }
    ).sort("timestamp", "user_id")
