"""Prepare the data of music.toml from Last.fm's tags.

    python examples/music.py LASTFM FOLDER

LASTFM holds tags.dat and user_taggedartists.dat.gz (gzipped), from hetrec2011-lastfm-2k at
https://grouplens.org/datasets/hetrec-2011/. Its licence allows no commercial use.

An artist's genre is the one below that it is most often tagged with. The dates are good only to the month, so
each user has one event a month: the artist, of those with a genre, to whom they gave the most tags.

Credit: Last.fm, https://www.last.fm; I. Cantador, P. Brusilovsky and T. Kuflik, HetRec 2011.
"""

from pathlib import Path

import polars as pl
from _command_line import new_folder, parser_for

FAMILIES = {
    "guitars": ["rock", "metal", "punk", "indie"],
    "pop": ["pop", "rnb", "hip-hop"],
    "electronic": ["electronic", "dance", "ambient"],
    "roots": ["folk", "country", "blues", "jazz", "soul", "reggae"],
}


def read(path):
    return pl.read_csv(path, separator="\t", quote_char=None, encoding="utf8-lossy")


def most_often(table, column, per):
    """Ties go by a hash, since the lowest id would be the oldest and best known."""
    counts = table.group_by(*per, column).agg(tags=pl.len())
    ordered = counts.sort("tags", pl.struct(*per, column).hash(0), descending=True)
    return ordered.unique(per, keep="first").sort(per)


def main(arguments=None):
    parser = parser_for(__doc__)
    parser.add_argument("lastfm", type=Path)
    parser.add_argument("folder", type=new_folder)
    given = parser.parse_args(arguments)
    tagged = (
        read(given.lastfm / "user_taggedartists.dat.gz")
        .join(read(given.lastfm / "tags.dat"), on="tagID")
        .filter(pl.col("year") >= 2005)
        .select(user_id="userID", artist="artistID", genre="tagValue", date=pl.date("year", "month", 1))
    )
    genres = pl.DataFrame({"family": list(FAMILIES), "genre": list(FAMILIES.values())}).explode("genre")
    artists = most_often(tagged.join(genres, on="genre"), "genre", ["artist"]).drop("tags")
    artists = artists.join(genres, on="genre").with_columns(artists=pl.len().over("genre"))
    months = most_often(tagged.join(artists, on="artist", how="semi"), "artist", ["user_id", "date"])
    given.folder.mkdir(parents=True)
    artists.write_csv(given.folder / "artists.csv")
    months.write_csv(given.folder / "months.csv")


if __name__ == "__main__":
    main()
