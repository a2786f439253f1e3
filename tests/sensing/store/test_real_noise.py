import gzip
import json
import math
import runpy

import pytest

from trailwise.sensing import queries as q
from trailwise.sensing import read_feed


def test_lyons_walks_go_in_show_on_the_map_and_come_out_ranked(location, root, shared):
    example, folder = runpy.run_path(root / "examples/noise_campaign.py"), shared / "data/noise/lyon"
    levels = [
        feature["properties"]["leq_mean"]
        for path in folder.glob("track_*")
        for feature in json.loads((gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()))[
            "features"
        ]
        if feature["geometry"]
    ]
    with location.open() as db:
        feed = example["fill"](db, folder)
        assert q.failures(db, q.Selection(feed))["failures"] == []
        found = q.statistics(db, q.Selection(feed))
        (world,) = q.cells(db, q.Selection(feed, channel="noise"), 0)["cells"]
    assert (found["points"], found["sources"], world["count"]) == (48_467, 44, 48_467 - 132)
    assert world["mean"] == pytest.approx(10 * math.log10(sum(10 ** (x / 10) for x in levels) / len(levels)))

    points = read_feed("noise", location.folder, database=location.url, box=example["LYON"])
    ranking = example["rank"](points).ranking["hypothesis"].to_list()
    assert ranking == ["next cell", "within 100 m", "within 1 km", "uniform"]
