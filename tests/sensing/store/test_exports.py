import csv
import io
import json
from datetime import date
from functools import partial

import polars as pl
import pytest
from campaign_data import BOB, PARK, START, TOWN, packet, send, store, submission

import trailwise as tw
from trailwise.errors import InputError
from trailwise.sensing import queries as q
from trailwise.sensing import read_feed


def exported(db, format, feed=TOWN, **keywords):
    return b"".join(q.export(db, q.Selection(feed), format, **keywords))


def test_the_three_formats_hold_the_same(db):
    odd = {"=cmd": "=1+1", "Lat": 5, "^.*$": 6, "*": 7, "mixed": -1.5}
    send(db, [packet(0, tags="b,a", **odd), packet(1, lat=None, mixed="low")], source="@box")
    first, second = csv.DictReader(io.StringIO(exported(db, "csv").decode()))
    assert (first["'=cmd"], first["source"], first["mixed"], first["tags"]) == (
        "'=1+1",
        "'@box",
        "-1.5",
        "a,b",
    )
    assert (second["timestamp"], second["lat"], second["mixed"]) == ("2023-11-14T22:15:00.001Z", "", "low")

    table = pl.read_parquet(exported(db, "parquet"))
    row = table.row(0, named=True)
    assert [row[name] for name in ("=cmd", "channel_Lat", "channel_^.*$", "channel_*", "lat")] == [
        "=1+1",
        5,
        6,
        7,
        49.78,
    ]
    assert table["timestamp"].dt.epoch("ms").to_list() == [START, START + 1]

    features = json.loads(exported(db, "geojson"))["features"]
    assert [each["geometry"] for each in features] == [{"type": "Point", "coordinates": [9.97, 49.78]}, None]
    assert [each["id"] for each in features] == table["id"].to_list() == [first["id"], second["id"]]
    assert features[0]["properties"]["=cmd"] == "=1+1"


def test_an_empty_feed_gives_valid_files(db):
    assert exported(db, "csv", PARK) == b"id,user_id,account,source,session,timestamp,lat,lon,tags\n"
    assert json.loads(exported(db, "geojson", PARK))["features"] == []
    assert pl.read_parquet(exported(db, "parquet", PARK)).shape == (0, 9)


def test_the_order_of_renamed_users_does_not_give_them_away(db):
    send(db, [packet(heat=1)])
    send(db, [packet(heat=2)], user=BOB)
    content = exported(db, "parquet", rename=lambda user, _: ({"ada": "z", "bob": "y"}[user], "s"))
    assert pl.read_parquet(content).select("user_id", "source", "heat").rows() == [
        ("y", "s", 2),
        ("z", "s", 1),
    ]


def test_a_feed_goes_into_from_points_with_each_device_on_its_own(db, location):
    for user, source, lat in [
        (1, "box", 10),
        (1, "phone", 20),
        (2, "phone", 30),
        (None, "a", 40),
        (None, "b", 50),
    ]:
        send(db, [packet(k * 1000, lat + k / 100, heat=k) for k in range(3)], user=user, source=source)
    where = {"data": location.folder, "database": location.url}
    table = read_feed("Town", **where)
    movers = ["(stranger)/a", "(stranger)/b", "ada/box", "ada/phone", "bob"]
    assert table["user_id"].unique(maintain_order=True).to_list() == movers
    assert pl.read_parquet(exported(db, "parquet")).equals(table)
    assert len(tw.Trails.from_points(table, space=tw.geo.Grid("200m")).transitions) == 10
    assert read_feed("town", user="bob", start="2023-11-14T22:15:01Z", **where)["heat"].to_list() == [1, 2]
    assert read_feed("town", end=date(2020, 1, 1), **where).is_empty()
    with pytest.raises(tw.TrailwiseError, match="twon"):
        read_feed("twon", **where)


def test_reading_makes_no_database(tmp_path):
    with pytest.raises(InputError, match="data folder"):
        read_feed("town", tmp_path / "typo")
    with pytest.raises(InputError, match="Say where"):
        read_feed("town")
    assert not list(tmp_path.iterdir())


def test_points_that_all_differ_in_channels_and_tags_are_exported_whole(db):
    values = [1.5, "text", 2.5]
    send(db, [packet(k, k or None, tags=f"t{k}", mixed=values[k % 3], **{f"c{k}": k}) for k in range(60)])
    table = pl.read_parquet(exported(db, "parquet"))
    for k, row in enumerate(table.to_dicts()):
        assert (row["lat"], row["tags"], row["mixed"]) == (k or None, f"t{k}", str(values[k % 3]))
        assert [row[f"c{other}"] for other in range(60)] == [k if other == k else None for other in range(60)]
    assert len(table) == 60


def test_reading_includes_what_no_worker_has_processed(db, location):
    send(db, [packet(heat=1)])
    store(db, submission([packet(1000, heat=2)]))
    assert read_feed("town", location.folder, database=location.url)["heat"].to_list() == [1, 2]


def test_a_slip_in_a_filter_is_named(db, location):
    send(db, [packet(heat=1, tags="birds")])
    read = partial(read_feed, "town", location.folder, database=location.url)
    assert len(read(box="9,49,10,50", start=START // 1000, end="9999-12-31", tag="Birds")) == 1
    assert read(start=START // 1000 + 1).is_empty()
    for filters, message in [
        ({"channel": "Heat"}, "no channel 'Heat'. Did you mean 'heat'"),
        ({"source": "phone"}, "no source 'phone'. It has 'box'"),
        ({"tag": "bird"}, "Did you mean 'birds'"),
        ({"user": "adda"}, "Did you mean 'ada'"),
        ({"channel": ["heat"]}, "channel must be one text"),
        ({"start": 2024}, "Write a date like"),
        ({"box": (9, 49)}, "west,south,east,north"),
    ]:
        with pytest.raises(tw.TrailwiseError, match=message):
            read(**filters)
    with pytest.raises(InputError, match="as server="):
        read_feed("town", "https://sense.example.org")
