"""Sound input with a few random edits gives a result or one message, and never any other exception."""

import json
import random
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

import trailwise as tw
from trailwise import units
from trailwise.tables import Table, TableFile
from trailwise.tables.times import Clock, TimeReader
from trailwise.tables.values import natural

ODD = [*"019-+.,:;/ \t\n\r\"'\\#%eTZ[]{}()<>|*^$\0é\u2212\u0663\ufeff", "9" * 20, "1e999", "NaN", "NULL"]
RECORDS = [{"user_id": 1, "event": "a", "x": [1]}, {"user_id": 1, "event": "b", "x": {"y": None}}]
LOG = 'user_id,event,timestamp,x\n1,a,1,1.5\n1,"b, c",2,2\n1,a,3,\n'
TRAILS = tw.Trails.from_events(
    {"user_id": [1, 1], "event": ["a", "b"], "timestamp": [10**9] * 2, "x": [1, 0]}
)


def edited(text, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", rng.choice(ODD)]) + text[at + rng.choice([0, 0, 1, 3]) :]
    return text


def times(text, pattern=None):
    values = pl.Series("t", [text])
    reader = TimeReader(Table(values.to_frame()), "t", Clock(pattern, "Europe/Berlin"))
    reader.add(values)
    return reader.finish().at(np.arange(1)).to_list()


TEXTS = {
    "duration": (["1h 30min", "1.5e3 ms"], units.seconds),
    "speed": (["50km/h", "30 mph"], units.metres_per_second),
    "time": (["2024-04-13T15:05:00.250+02:00", "4/13/2024 3:05 PM", "13 Apr 2024", "1713020700.5"], times),
    "day number": (["45395.5"], lambda text: times(text, "excel")),
    "time_format": (["%d.%m.%Y %H:%M:%S.%f"], lambda text: times("13.04.2024 15:05:00.5", text)),
    "value": (["-1,234.5", "1.234,5", "2024-01-31"], lambda text: natural(pl.Series([text]), None).to_list()),
    "sql": (
        ["x > 0 AND user IN (1, 2)", "time >= '2001-01-01'", "CASE WHEN x = 1 THEN x / 2 END > 0"],
        lambda text: TRAILS.filter(text).counts(),
    ),
    "path": (
        ["a > b > < > c", "['a', 'b']", '["a", "b"]'],
        lambda text: tw.Trails.from_paths({"path": [text]}, back="<").counts(),
    ),
}
FILES = {
    "a.csv": ([LOG, "Visits\n\n" + LOG.replace(",", ";"), LOG.replace(",", "\t")], tw.Trails.from_events),
    "a.json": (
        [json.dumps({"data": RECORDS}), "\n".join(map(json.dumps, RECORDS))],
        lambda path: tw.Trails.from_events(path, time=None),
    ),
    "a.txt": (["a b c\nb a\n", 'a,"b"\nb,a,\n', '[["a", "b"]]'], tw.Trails.from_sequences),
    "a.tsv": (
        ['A\t"\\"B\\""\tlink\t12\nother-search\tA\texternal\t9\n'],
        lambda path: tw.Trails.from_transitions(TableFile(path, format="clickstream")),
    ),
    "a.row": (
        ["0\t0;1,1;6\n1\t0;2\n2\t\n"],
        lambda path: tw.Trails.from_transitions(TableFile(path, format="sparktrails")),
    ),
    "a.gpx": (
        ['<gpx><trk><trkseg><trkpt lat="1" lon="2"/><trkpt lat="1.1" lon="2"/></trkseg></trk></gpx>'],
        tw.Trails.from_points,
    ),
}


def readable(samples, parse):
    rng, results = random.Random(0), []
    for sample in samples:
        parse(sample)
    for _ in range(60):
        with suppress(tw.TrailwiseError):
            results.append(parse(edited(rng.choice(samples), rng)))
    return results


@pytest.mark.parametrize("kind", TEXTS)
def test_texts(kind):
    assert readable(*TEXTS[kind])


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name):
    samples, make = FILES[name]

    def parse(text):
        (tmp_path / name).write_bytes(text.encode())
        return make(tmp_path / name).transitions

    assert readable(samples, parse)
