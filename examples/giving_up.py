"""Do players who give up a game of Wikispeedia steer less well from the start?

    python examples/giving_up.py FOLDER [--report giving_up.html]

Good players first go to hubs, and prefer links into the subject of their goal. This fits how strongly, in the
first two clicks of won and of abandoned games. All have four clicks or more, so none is about to end.

FOLDER holds articles.tsv, categories.tsv, links.tsv.gz and paths_unfinished.tsv.gz (gzipped), from
https://snap.stanford.edu/data/wikispeedia.html, and paths_finished_unique.tsv.gz, one won game for each
start and goal, from the data folder of https://github.com/epfl-ada/ada-2024-project-adaspeedia. So the two
kinds are not sampled alike, and hard goals may explain a difference as well as poor players.

Credit: R. West and J. Leskovec, "Human Wayfinding in Information Networks", WWW 2012; R. West, J. Pineau and
D. Precup, "Wikispeedia: An Online Game for Inferring Semantic Distances between Concepts", IJCAI 2009.
"""

import polars as pl
from _command_line import compare_in_folder

import trailwise as tw
from trailwise import beliefs as b

FILES = ARTICLES, CATEGORIES, LINKS, ABANDONED, WON = (
    "articles.tsv",
    "categories.tsv",
    "links.tsv.gz",
    "paths_unfinished.tsv.gz",
    "paths_finished_unique.tsv.gz",
)


def articles(folder):
    """Each article with the first of its subjects."""
    categories = tw.read(folder / CATEGORIES, columns=["article", "category"])
    subjects = categories.group_by("article").agg(subject=pl.first("category").str.split(".").list.get(1))
    names = tw.read(folder / ARTICLES, columns=["article"])
    return names.join(subjects, on="article", how="left", maintain_order="left").fill_null("None")


def games(folder):
    columns = ["hashedIpAddress", "timestamp", "durationInSec", "path", "goal", "type"]
    abandoned = tw.read(folder / ABANDONED, columns=columns)
    won = tw.read(folder / WON)
    won = won.with_columns(goal=pl.col("path").str.split(";").list.last())
    return pl.concat(
        each.select("path", "goal", player="hashedIpAddress", outcome=pl.lit(outcome))
        for outcome, each in {"won": won, "abandoned": abandoned}.items()
    )


def study(folder):
    """The trails and the hypotheses."""
    states = articles(folder)
    trails = (
        tw.Trails.from_paths(games(folder), user="player", back="<", states=states)
        .join(states.select(goal="article", aim="subject"), on="goal")
        .with_columns(clicks="max(step) over (partition by user, trail)")
        .filter("step <= 2 AND clicks >= 4 AND aim != 'None'")
    )
    links = b.links(tw.read(folder / LINKS, columns=["source", "target"]))
    hubs = links * b.degree(links) ** tw.between(0, 2, name="power of the degree")
    pull = tw.between(0.01, 100, name="pull of the subject")
    steering = [
        tw.group(
            hubs * (b.uniform() + pull * b.target(pl.col("subject") == aim)),
            when=pl.col("aim") == aim,
            name=aim,
        )
        for aim in sorted(set(states["subject"]) - {"None"})
    ]
    return trails, {
        "any link": links,
        "hubs": hubs,
        "hubs in the goal's subject": tw.mixed(*steering),
    }


def main(arguments=None):
    return compare_in_folder(__doc__, study, FILES, arguments, by="outcome")


if __name__ == "__main__":
    main()
