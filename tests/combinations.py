"""Seeded combinations of an input, changes, a verb and outputs, on tiny and awkward data.

`python tests/combinations.py FIRST STOP` tries a range of seeds, pictures included, and prints each fault.
"""

import csv
import gzip
import json
import random
import sys
import tempfile
import traceback
import warnings
import zipfile
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

import trailwise as tw
from trailwise import beliefs as b

TEXTS = [
    "<script>",
    "=1+1",
    "it's",
    'a"b',
    "{{x}}",
    "[red]",
    "東京 شارع",
    "long" * 80,
    "a.b[0]",
    "a,b;\tc",
    "a\\b",
]
# Words that results use for columns and rows of their own.
OURS = "hypothesis kappa log_evidence error verdict state group gain value description transitions users size"
OURS += " label name uniform stay weight index len fold row key text date hour visits other all (start) null"
TYPES = {
    "number": lambda i: [0.5, 1e-9, None, -2.0][i % 4],
    "truth": lambda i: [True, False, None][i % 3],
    "moment": lambda i: datetime(2024, 1, 1 + i % 2),
    "whole": lambda i: i % 2 * 2**40,
}
SHAPES = ["plain"] * 5 + ["one state", "one transition", "one user", "only stays", "nulls"]
LAYOUTS = ["events"] * 3 + ["transitions", "sequences", "wide", "matrix", "points"]
FORMS = ["frame", "csv", "parquet", "jsonl", "gzip", "glob", "zip", "xlsx"]
WRITERS = {"jsonl": "ndjson", "xlsx": "excel"}
TEXT_OUTPUTS = ["print", "notebook", "csv", "json"]
PICTURES = ["plot", "html", "svg", "png"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Case:
    """One seed's data and choices. `story` says what was chosen."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.story = random.Random(seed), folder, []
        self.shape, self.awkward = self.pick(SHAPES), self.pick([None, "texts", "ours"])
        self.ids = self.names("s", 1 if self.shape == "one state" else 5)
        self.users = self.names("u", 1 if self.shape in ("one user", "one transition") else 11)
        self.trait, self.kind, self.joined = self.names("column", 3)
        self.story.append(f"trait={self.trait:.12} kind={self.kind:.12} joined={self.joined:.12}")
        self.labels, count = self.names("label", 3), len(self.ids)
        self.states = pl.DataFrame(
            {
                "id": self.ids,
                "lat": [50 + 0.003 * i for i in range(count)],
                "lon": [9 + 0.004 * (i % 3) for i in range(count)],
                "views": range(1, count + 1),
                self.kind: [None if self.shape == "nulls" else self.labels[i % 3] for i in range(count)],
            }
        )
        self.walks = [self.walk(self.ids[i % 2 :] or self.ids) for i in range(len(self.users))]
        self.traits = [None if self.shape == "nulls" else self.labels[i % 2] for i in range(len(self.users))]
        if (kind := self.pick(["text"] * 3 + list(TYPES))) != "text":
            self.traits = [TYPES[kind](i) for i in range(len(self.users))]

    def pick(self, choices):
        self.story.append(self.random.choice(list(choices)))
        return self.story[-1]

    def names(self, stem, count):
        if not self.awkward:
            return [f"{stem}{i}" for i in range(count)]
        return self.random.sample(TEXTS if self.awkward == "texts" else OURS.split(), count)

    def walk(self, ids):
        length = 2 if self.shape == "one transition" else self.random.randint(2, 14)
        if self.shape == "only stays":
            return [self.random.choice(ids)] * length
        return self.random.choices(ids, k=length)

    def events(self):
        start = datetime(2024, 5, 1)
        rows = [
            (user, state, start + timedelta(hours=7 * i, minutes=20 * step), self.traits[i])
            for i, user in enumerate(self.users)
            for step, state in enumerate(self.walks[i])
        ]
        return pl.DataFrame(rows, ["user_id", "event", "timestamp", self.trait], orient="row")

    def points(self):
        places = self.states[:, :3].rename({"id": "event"})
        return self.events().join(places, on="event", maintain_order="left").drop("event")

    def stored(self, frame):
        form = self.pick(FORMS)
        path = self.folder / {"gzip": "t.csv.gz", "glob": "t*.csv"}.get(form, f"t.{form}")
        if form == "frame":
            return frame
        if form == "glob":
            frame[:1].write_csv(self.folder / "t1.csv")
            frame[1:].write_csv(self.folder / "t2.csv")
        elif form == "gzip":
            path.write_bytes(gzip.compress(frame.write_csv().encode()))
        elif form == "zip":
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("t.csv", frame.write_csv())
        else:
            getattr(frame, f"write_{WRITERS.get(form, form)}")(path)
        return path

    def made(self):
        layout, stays = self.pick(LAYOUTS), self.pick([True, True, False])
        keys = {"states": self.states, "self_transitions": stays}
        pairs = [(i, *pair) for i, walk in enumerate(self.walks) for pair in pairwise(walk)]
        if layout == "events":
            return tw.Trails.from_events(self.stored(self.events()), max_gap="2h", **keys)
        if layout == "points":
            space = tw.geo.Places(self.states, radius="50m")
            return tw.Trails.from_points(self.stored(self.points()), space, self_transitions=stays)
        if layout == "sequences":
            return tw.Trails.from_sequences(self.walks, {self.trait: self.traits}, **keys)
        if layout == "transitions":
            rows = [(self.users[i], *pair, 1 + i % 3, self.traits[i]) for i, *pair in pairs]
            table = pl.DataFrame(rows, ["user", "source", "target", "n", self.trait], orient="row")
            user = self.pick(["user", None])
            return tw.Trails.from_transitions(self.stored(table), count="n", user=user, **keys)
        if layout == "wide":
            steps = {f"t{t}": [(walk + [None] * 14)[t] for walk in self.walks] for t in range(14)}
            table = pl.DataFrame({"who": self.users, self.trait: self.traits, **steps})
            return tw.Trails.from_wide(self.stored(table), "t0:t13", user="who", **keys)
        moves = [pair[1:] for pair in pairs]
        return tw.Trails.from_matrix([[moves.count((i, j)) for j in self.ids] for i in self.ids], **keys)

    def changed(self, trails):
        ids = self.users + [str(i) for i in range(len(self.users))]
        changes = {
            "filter": lambda: trails.filter(self.condition(trails)),
            "with_columns": lambda: trails.with_columns(**{self.joined: self.condition(trails)}),
            "with_user_columns": lambda: trails.with_user_columns(**{self.joined: "count(*)"}),
            "join": lambda: trails.join({"user": ids, self.joined: self.traits * 2}),
            "coarsen": lambda: trails.coarsen(self.kind),
            "split": lambda: trails.split(0.7)[0],
            "with_ends": lambda: trails.with_ends(),
        }
        return changes[self.pick(changes)]()

    def column(self, trails):
        known = [self.trait, self.joined, "step", "previous", "user", "source"]
        return self.pick(name for name in known if name in trails.columns)

    def condition(self, trails):
        name = self.column(trails)
        value = self.random.choice(trails.transitions.to_dict()[name].to_list() or [None])
        if isinstance(value, datetime | float):
            return pl.col(name) == value
        text = "'" + value.replace("'", "''") + "'" if isinstance(value, str) else value
        return f"{quoted(name)} IS NULL" if value is None else f"{quoted(name)} = {text}"

    def belief(self, trails):
        beliefs = {"uniform": b.uniform(), "lingering": b.uniform() + 3 * b.stay(), "stay": b.stay()}
        if "views" in trails.states.columns:
            beliefs |= {"popular": b.target("views"), "near": b.near(sigma="400m"), "same": b.same(self.kind)}
        return beliefs[self.pick(beliefs)]

    def hypothesis(self, trails, kinds=("plain", "when", "probability", "by", "fitted")):
        kind, first, second = self.pick(kinds), self.belief(trails), self.belief(trails)
        one, other = self.names("group", 2)
        if kind in ("when", "probability"):
            rule = {kind: self.condition(trails) if kind == "when" else 0.3}
            return tw.mixed(tw.group(first, name=one, **rule), tw.group(second, name=other))
        if kind == "by":
            return tw.split(first, by=self.column(trails))
        return first + tw.between(0.1, 10) * second if kind == "fitted" else first

    def results(self):
        if self.random.random() < 0.05:
            self.story.append("campaign")
            yield tw.campaign(self.stored(self.points()), phases=self.pick([None, self.trait]))
            return
        trails = self.made()
        for _ in range(self.random.randint(0, 3)):
            trails = self.changed(trails)
        yield trails
        yield from getattr(self, self.pick(VERBS))(trails)

    def hypotheses(self, trails):
        return {name: self.hypothesis(trails) for name in self.names("hypothesis", 2)}

    def compare(self, trails):
        hypotheses = self.hypotheses(trails)
        result = tw.compare(trails, hypotheses, elicitation=self.pick(["rows", "rows", "scaled", "roulette"]))
        yield result
        yield result.misses(next(iter(hypotheses)))
        yield result.explain(*hypotheses)
        yield tw.map_explanation(result.explain(*hypotheses))

    def by(self, trails):
        yield tw.compare(trails, self.hypotheses(trails), by=self.column(trails))

    def groups(self, trails):
        grouped = {self.names("hypothesis", 1)[0]: self.hypothesis(trails, ["when", "probability", "by"])}
        result = tw.compare(trails, grouped, by=self.column(trails) if self.pick([0, 0, 1]) else None)
        yield result.membership()
        yield result.with_shuffled()
        yield result.membership(per="user")

    def subgroups(self, trails):
        against = self.belief(trails) if self.pick([True, False]) else None
        found = tw.subgroups(
            trails, against=against, direction=self.pick(["contradict", "match"]), min_size=2
        )
        yield found
        for description, size in found.table["description", "transitions"].rows()[:3]:
            assert trails.filter(description).counts().sum() == size, description
        yield found.explain(0)
        yield found.confirm(
            tw.Trails.from_events(self.events().with_columns(user_id="2" + pl.col("user_id")))
        )
        yield tw.map_subgroup(found.explain(0))

    def order(self, trails):
        yield tw.order(trails)

    def held_out(self, trails):
        yield tw.held_out(trails, self.hypotheses(trails), folds=2)

    def simulate(self, trails):
        truth = self.hypothesis(trails, ["plain", "when", "probability", "by"])
        drawn = tw.simulate(truth, trails, kappa=self.pick([None, 10]))
        yield drawn
        yield tw.compare(drawn, {"truth": truth})

    def funnel(self, trails):
        yield tw.funnel(trails)

    def maps(self, trails):
        yield tw.map_visits(trails)
        yield tw.map_belief(trails, self.belief(trails))


VERBS = ["compare", "compare", "by", "groups", "subgroups", "order", "held_out", "simulate", "funnel", "maps"]


def check_table(table):
    for column in table.get_columns():
        assert not column.dtype.is_float() or column.is_finite().all(), f"{column.name} is not finite"


def check_output(result, output, folder):
    if output == "print":
        assert " nan" not in str(result).lower()
    elif output == "notebook":
        assert "<script>" not in result._repr_html_()
    elif output == "plot":
        result.plot().to_dict()
    elif output == "png":
        assert result.save(folder / "out.png").read_bytes().startswith(b"\x89PNG")
    else:
        text = result.save(folder / f"out.{output}").read_text(encoding="utf-8-sig")
        if output == "json":
            json.loads(text, parse_constant=int)
        elif output == "csv":
            assert not any(cell.startswith("=") for row in csv.reader(text.splitlines()) for cell in row)
        else:
            assert "<script>" not in text
            assert "NaN" not in text
            if output == "svg":
                ElementTree.fromstring(text)


def attempt(case, outputs):
    """How many results the case gave, and its refusal, if any. Anything else is a fault, and is raised."""
    made, steps = 0, case.results()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        while True:
            try:
                result = next(steps, None)
            except tw.TrailwiseError as refusal:
                return made, str(refusal)
            if result is None:
                return made, None
            made += 1
            if isinstance(result, pl.DataFrame):
                check_table(result)
            elif isinstance(result, tw.Trails):
                try:
                    assert repr(result)
                    assert result.counts().sum() == result.transitions["count"].sum()
                except tw.TrailwiseError as refusal:
                    return made, str(refusal)
            else:
                for table in result.tables().values():
                    check_table(table)
                for output in outputs:
                    check_output(result, output, case.folder)


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        with tempfile.TemporaryDirectory() as folder:
            case = Case(seed, Path(folder))
            try:
                outcome = attempt(case, [*TEXT_OUTPUTS, *PICTURES[seed % 8 :][:1]])
            except Exception as fault:
                places = [
                    f"{Path(at.filename).name}:{at.lineno}"
                    for at in traceback.extract_tb(fault.__traceback__)
                ]
                outcome = "FAULT", f"{fault!r:.250}", *places[-7:]
            print(seed, outcome, [str(part)[:60] for part in case.story], sep="\t", flush=True)
