"""The walks of a generated city, saved in every layout. It shares no code with trailwise."""

import numpy as np
import polars as pl
from scipy.spatial import KDTree

EVENTS_PER_USER, NEIGHBOURS, SPACING_METRES, METRES_PER_DEGREE = 20, 12, 150, 111_195
WORDS = np.array([f"word{number}" for number in range(2000)])


def places(rng, states):
    """They lie equally densely at any size, so a radius holds about as many."""
    metres = rng.uniform(0, SPACING_METRES * np.sqrt(states), (states, 2))
    words = WORDS[rng.zipf(1.3, (states, 12)) % len(WORDS)]
    opens = rng.integers(0, 1000, states)
    table = pl.DataFrame(
        {
            "poi": [f"p{number}" for number in range(states)],
            "lat": 48 + metres[:, 1] / METRES_PER_DEGREE,
            "lon": 11 + metres[:, 0] / METRES_PER_DEGREE / np.cos(np.radians(48)),
            "views": np.ceil(rng.lognormal(5, 1.2, states)).astype(int),
            "category": [f"kind {number}" for number in rng.integers(0, 12, states)],
            "text": [" ".join(row) for row in words],
            "start": opens,
            "end": opens + rng.integers(1, 500, states),
        }
    )
    return table, KDTree(metres).query(metres, NEIGHBOURS + 1)[1][:, 1:]


def walks(rng, users, views, neighbours):
    """Most moves lead to a neighbour, by its views. One in twenty leads anywhere."""
    steps, ladders = [rng.integers(0, len(views), users)], np.cumsum(views[neighbours], axis=1)
    for _ in range(EVENTS_PER_USER - 1):
        ladder = ladders[steps[-1]]
        chosen = (ladder < rng.random((users, 1)) * ladder[:, -1:]).sum(axis=1)
        anywhere = rng.integers(0, len(views), users)
        steps.append(np.where(rng.random(users) < 0.05, anywhere, neighbours[steps[-1], chosen]))
    return np.stack(steps, axis=1)


def write_city(folder, seed, events, states):
    rng, users = np.random.default_rng(seed), events // EVENTS_PER_USER
    pois, neighbours = places(rng, states)
    ids, steps = pois["poi"], walks(rng, users, pois["views"].to_numpy(), neighbours)
    people = pl.DataFrame(
        {
            "user_id": [f"u{number}" for number in range(users)],
            "country": rng.choice(["DE", "FR", "GB", "US", "JP"], users),
            "age": rng.integers(15, 85, users),
        }
    )
    seconds = rng.integers(0, 365 * 86_400, (users, 1)) + np.cumsum(rng.integers(60, 3600, steps.shape), 1)
    log = pl.DataFrame(
        {
            "user_id": people["user_id"].gather(np.repeat(np.arange(users), EVENTS_PER_USER)),
            "timestamp": pl.from_epoch(pl.Series(1_704_067_200 + seconds.ravel())),
        }
    ).hstack(pois["poi", "lat", "lon"][steps.ravel()])
    wide = people.select("user_id").with_columns(
        ids.gather(column).alias(f"step{at}") for at, column in enumerate(steps.T, 1)
    )
    tables = {
        "pois": pois,
        "users": people,
        "links": pl.DataFrame(
            {
                "source": ids.gather(np.repeat(np.arange(states), NEIGHBOURS)),
                "target": ids[neighbours.ravel()],
            }
        ),
        "events": log.sort("timestamp").drop("lat", "lon"),
        "points": log.sort("timestamp").drop("poi"),
        "transitions": pl.DataFrame(
            {"source": ids[steps[:, :-1].ravel()], "target": ids[steps[:, 1:].ravel()]}
        ),
        "wide": wide,
        "paths": wide.select("user_id", path=pl.concat_str(pl.exclude("user_id"), separator=" > ")),
    }
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    tables["events"].write_parquet(folder / "events.parquet")
    wide.drop("user_id").write_csv(folder / "sequences.txt", include_header=False, separator=" ")
