"""Generate the data of crowdsourcing.toml: invented campaigns, and workers who choose among the open ones.

    python examples/crowdsourcing.py FOLDER

A worker is 30 times as likely to take a campaign of their last employer, and 5 times as likely to take one of
their last category. Payment and skills play no part in the choice.
"""

import numpy as np
import polars as pl
from _command_line import new_folder, parser_for

CAMPAIGNS, EMPLOYERS, WORKERS, TASKS = 3000, 40, 1000, 30
CATEGORIES = ["search", "review", "sign up", "write", "label", "test"]
SKILLS = ["English", "German", "typing", "phone", "camera", "audio", "design", "code"]
DAY, FIRST = 86_400, 1_700_000_000


def campaigns(rng):
    start = FIRST + rng.integers(0, 365 * DAY, CAMPAIGNS)
    return pl.DataFrame(
        {
            "campaign": np.arange(CAMPAIGNS),
            "employer": rng.integers(0, EMPLOYERS, CAMPAIGNS),
            "category": rng.choice(CATEGORIES, CAMPAIGNS),
            "payment": rng.lognormal(-1.5, 0.8, CAMPAIGNS).round(2),
            "skills": ["|".join(rng.choice(SKILLS, 2, replace=False)) for _ in range(CAMPAIGNS)],
            "start": start,
            "end": start + rng.integers(2 * DAY, 14 * DAY, CAMPAIGNS),
        }
    )


def tasks(offers, rng):
    start, end, employer = (offers[name].to_numpy() for name in ("start", "end", "employer"))
    category = offers["category"].rank("dense").to_numpy()
    for worker in range(WORKERS):
        last = rng.integers(CAMPAIGNS)
        now, done = rng.integers(start[last], end[last]), np.zeros(CAMPAIGNS, bool)
        for _ in range(TASKS):
            yield worker, int(last), int(now)
            now, done[last] = now + rng.integers(60, 900), True
            if not len(offered := np.flatnonzero((start <= now) & (now <= end) & ~done)):
                break
            weights = 30 ** (employer[offered] == employer[last]) * 5 ** (category[offered] == category[last])
            last = rng.choice(offered, p=weights / weights.sum())


def main(arguments=None):
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=new_folder)
    folder, rng = parser.parse_args(arguments).folder, np.random.default_rng(0)
    folder.mkdir(parents=True)
    offers = campaigns(rng)
    offers.with_columns(pl.from_epoch("start"), pl.from_epoch("end")).write_csv(folder / "campaigns.csv")
    log = pl.DataFrame(list(tasks(offers, rng)), ["worker", "campaign", "timestamp"], orient="row")
    log.write_csv(folder / "tasks.csv")


if __name__ == "__main__":
    main()
