"""Study files for the explorer's tests, each written into a folder."""

import gzip
import json
from urllib.parse import unquote

import numpy as np
import polars as pl

import trailwise as tw


def _written(folder, name, data, text):
    path = folder / f"{name}.toml"
    path.write_text(f"folder = {json.dumps(str(data))}\n{text}", encoding="utf-8")
    return path


def melbourne(folder, root, shared):
    more = """
[explore]
coarsen = ["poiTheme"]
picture = "https://www.flickr.com/photos/{userID}/{photoID}"

[[explore.pois]]
name = "Sights"
table = "poi-Melb-all.csv"
size = "poiPopularity"
"""
    text = (root / "examples" / "melbourne.toml").read_text(encoding="utf-8") + more
    return _written(folder, "melbourne", shared / "data" / "flickr" / "melbourne", text)


def new_york(folder, root, shared):
    text = (root / "examples" / "taxis.toml").read_text(encoding="utf-8")
    return _written(
        folder, "taxis", shared / "data" / "new-york", f'{text}\n[explore]\ncoarsen = ["borough"]\n'
    )


def wikispeedia(folder, _, shared):
    data = shared / "data" / "wikispeedia"
    articles = tw.read(data / "articles.tsv", columns=["article"])
    subjects = tw.read(data / "categories.tsv", columns=["article", "subject"]).unique(
        "article", keep="first"
    )
    articles.join(subjects, on="article", how="left", maintain_order="left").with_columns(
        pl.col("subject").str.split(".").list.get(1).fill_null("None"),
        name=pl.Series(unquote(article).replace("_", " ") for article in articles["article"]),
    ).write_parquet(folder / "articles.parquet")
    with gzip.open(data / "wikipedia_clickstreams.ngram.gz", "rt", encoding="utf-8") as lines:
        games = [line.strip().split(",") for line in lines]
    clicks = pl.DataFrame({"article": games}).with_row_index("game")
    clicks.with_columns(clicks=pl.col("article").list.len() - 1).explode("article").write_parquet(
        folder / "clicks.parquet"
    )
    text = f"""
[trails]
events = "clicks.parquet"
user = "game"
state = "article"
time = false
states = "articles.parquet"
self_transitions = false

[hypotheses]
linked = "links(read('{data / "links.tsv.gz"}', columns=['source', 'target']))"
hubs = "linked * degree(linked)"

[subgroups]
attributes = ["clicks"]
depth = 1
"""
    return _written(folder, "wikispeedia", folder, text)


def photos(folder, users=300):
    """Walks around three sights, with coordinates."""
    rng = np.random.default_rng(0)
    sights = np.array([[52.516, 13.378], [52.521, 13.397], [52.509, 13.376]])
    size = users * 12
    spots = sights[rng.integers(0, 3, size)] + rng.normal(0, [0.002, 0.003], (size, 2))
    ids = np.arange(size) + 7000
    pl.DataFrame(
        {
            "photo_id": ids,
            "user_id": np.arange(size) // 12,
            "timestamp": 1_700_000_000 + 600 * np.arange(size),
            "lat": spots[:, 0],
            "lon": spots[:, 1],
            "camera": np.where(np.arange(size) // 12 % 3, "phone", "reflex"),
            "photo_url": [f"https://pictures.example.org/{each}.jpg" for each in ids],
        }
    ).write_csv(folder / "photos.csv")
    path = folder / "photos.toml"
    path.write_text(
        '[trails]\npoints = "photos.csv"\nspace = "Grid(\'200m\')"  # about a block\n\n'
        "[hypotheses]\nnearby = \"near(sigma='500m')\"\n"
    )
    return path
