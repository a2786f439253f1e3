"""How do people find their way through Wikipedia? First to hubs, and then by similarity.

    python examples/wikispeedia.py FOLDER [--report wikispeedia.html]

In the game Wikispeedia, players click from one article to a given other. This repeats the study of Martin
Becker's thesis on the games of 3 to 8 clicks that could have been won in 3. It needs the extra `text`.

FOLDER holds these files:

- articles.tsv, links.tsv.gz (gzipped) and plaintext_articles.tar.gz, from
  https://snap.stanford.edu/data/wikispeedia.html
- wikipedia_clickstreams.ngram.gz (gzipped), the finished games with one on each line, from the data folder of
  https://github.com/IngoScholtes/kdd2018-tutorial

Credit: R. West and J. Leskovec, "Human Wayfinding in Information Networks", WWW 2012; R. West, J. Pineau and
D. Precup, "Wikispeedia: An Online Game for Inferring Semantic Distances between Concepts", IJCAI 2009. The
texts are from the 2007 Schools Wikipedia Selection, under the GFDL.
"""

import gzip
import tarfile
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl
from _command_line import compare_in_folder
from scipy import sparse

import trailwise as tw
from trailwise import beliefs as b

FILES = ("articles.tsv", "links.tsv.gz", "plaintext_articles.tar.gz", "wikipedia_clickstreams.ngram.gz")


def read_texts(path):
    with tarfile.open(path) as archive:
        return {
            Path(file.name).stem: archive.extractfile(file).read().decode()
            for file in archive
            if file.isfile()
        }


def chosen_games(path, place, linked):
    """The games of 3 to 8 clicks, all along links, whose ends are exactly 3 links apart."""
    one = linked.toarray()
    two = linked @ one
    is_three_apart = (linked @ two > 0) & (one + two == 0) & ~np.eye(len(one), dtype=bool)
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            game = line.strip().split(",")
            at = [place[article] for article in game]
            if 3 <= len(at) - 1 <= 8 and is_three_apart[at[0], at[-1]] and one[at[:-1], at[1:]].all():
                yield game


def study(folder):
    """The trails and the hypotheses."""
    articles_file, links_file, texts_file, games_file = (Path(folder) / name for name in FILES)
    articles = tw.read(articles_file, columns=["article"])["article"]
    links = tw.read(links_file, columns=["source", "target"])
    place, texts = {article: at for at, article in enumerate(articles)}, read_texts(texts_file)
    ends = tuple(column.replace_strict(place).to_numpy() for column in links)
    linked = sparse.csr_array((np.ones(len(links), np.float32), ends), shape=(len(place), len(place)))
    states = articles.to_frame().with_columns(
        name=pl.Series(unquote(article).replace("_", " ") for article in articles),
        degree=linked.sum(axis=0) + linked.sum(axis=1),
        text=pl.Series(texts[article] for article in articles),
    )
    trails = tw.Trails.from_sequences(list(chosen_games(games_file, place, linked)), states=states)

    any_link = b.links(links)
    degree = any_link * b.target("degree")
    similar = any_link * b.similar("text", max_df=0.8, sublinear_tf=True)

    def phases(first, later):
        return tw.mixed(tw.group(first, when="step <= 2", name="first two"), tw.group(later, name="later"))

    return trails, {
        "links": any_link,
        "degree": degree,
        "similar": similar,
        "degree, similar": phases(degree, similar),
        "similar, degree": phases(similar, degree),
    }


def main(arguments=None):
    return compare_in_folder(__doc__, study, FILES, arguments)


if __name__ == "__main__":
    main()
