"""Ways of saying the same thing give the same numbers, in every verb."""

import json
import random
from itertools import cycle, pairwise

import polars as pl
import pytest
from commands import run_command
from polars.testing import assert_frame_equal

import trailwise as tw
from trailwise import beliefs as b

_random = random.Random(1)
IDS = list("abcde")
STATES = pl.DataFrame({"id": IDS, "views": [1, 7, 3, 9, 4], "kind": list("xxyyz")})
WALKS = [_random.choices(IDS, [1, 2, 3, 4, 1 + 30 * (i % 2)], k=_random.randint(4, 12)) for i in range(40)]
AGES = [20 + 40 * (i % 2) for i in range(len(WALKS))]
EVENTS = pl.DataFrame(
    [(str(i), state, t, AGES[i]) for i, walk in enumerate(WALKS) for t, state in enumerate(walk)],
    ["user_id", "event", "timestamp", "age"],
    orient="row",
)
PAIRS = pl.DataFrame(
    [(str(i), *pair, AGES[i]) for i, walk in enumerate(WALKS) for pair in pairwise(walk)],
    ["user", "source", "target", "age"],
    orient="row",
)
COUNTED = PAIRS.group_by(PAIRS.columns, maintain_order=True).len("n")
NAMES = dict(zip(IDS, ["東京", "it's", "=1+1", "<script>", 'a"b'], strict=True))
POPULAR, ALIKE = b.target("views"), b.same("kind")
HYPOTHESES = {
    "popular": POPULAR,
    "certain": tw.mixed(tw.group(POPULAR, when="age > 30"), tw.group(ALIKE)),
    "uncertain": tw.mixed(tw.group(POPULAR, probability="age / 100"), tw.group(ALIKE)),
    "split": tw.split(POPULAR, by="age"),
}


def events(table=EVENTS, states=STATES, **keys):
    return tw.Trails.from_events(table, states=states, **keys)


def wide(**keys):
    steps = {f"t{t}": [(walk + [None] * 12)[t] for walk in WALKS] for t in range(12)}
    table = {"who": [str(i) for i in range(len(WALKS))], "age": AGES, **steps}
    return tw.Trails.from_wide(table, "t0:t11", "who", states=STATES, **keys)


def with_strangers(**keys):
    strangers = EVENTS[:50].with_columns(user_id="x" + pl.col("user_id"), age=pl.lit(5, pl.Int64))
    return events(pl.concat([strangers, EVENTS]), **keys).filter("age > 5")


SAME = {
    "shuffled rows": lambda **keys: events(EVENTS.sample(fraction=1, shuffle=True, seed=0), **keys),
    "reversed states": lambda **keys: events(states=STATES.reverse(), **keys),
    "renamed states": lambda **keys: events(
        EVENTS.with_columns(pl.col("event").replace(NAMES)),
        STATES.with_columns(pl.col("id").replace(NAMES)),
        **keys,
    ),
    "sequences": lambda **keys: tw.Trails.from_sequences(WALKS, {"age": AGES}, states=STATES, **keys),
    "wide": wide,
    "joined": lambda **keys: events(EVENTS.drop("age"), **keys).join(EVENTS["user_id", "age"].unique()),
    "filtered": with_strangers,
    "coarsened to itself": lambda **keys: events(states=STATES.with_columns(twin="id"), **keys).coarsen(
        "twin"
    ),
    "ends put on and off": lambda **keys: events(**keys).with_ends().without_ends(),
    "pairs": lambda **keys: tw.Trails.from_transitions(PAIRS, count="1", user="user", states=STATES, **keys),
    "counted pairs": lambda **keys: tw.Trails.from_transitions(
        COUNTED, count="n", user="user", states=STATES, **keys
    ),
}
VERBS = {
    "compare": lambda trails: tw.compare(trails, HYPOTHESES).ranking,
    "scaled": lambda trails: tw.compare(trails, HYPOTHESES, elicitation="scaled", kappas=[1, 9]).ranking,
    "by": lambda trails: tw.compare(trails, HYPOTHESES, by="age", kappas=[1, 9]).ranking,
    "fitted": lambda trails: tw.compare(trails, {"fit": POPULAR ** tw.between(0.1, 3)}).parameters,
    "explain": lambda trails: tw.compare(trails, HYPOTHESES, [9]).explain("uncertain", "split").cells[:, 2:],
    "misses": lambda trails: tw.compare(trails, HYPOTHESES, [9]).misses("uncertain")[:, 2:],
    "membership": lambda trails: tw.compare(trails, HYPOTHESES, [9]).membership("uncertain", per="user"),
    "shuffled": lambda trails: tw.compare(trails, HYPOTHESES, [9]).shuffled(shuffles=3),
    "subgroups": lambda trails: tw.subgroups(trails, ["age"]).table,
    "against": lambda trails: tw.subgroups(trails, ["age"], against=POPULAR).table,
    "held out": lambda trails: tw.held_out(trails, HYPOTHESES, 2, kappas=[1, 9]).ranking,
    "order": lambda trails: tw.order(trails, 2).ranking,
    "funnel": lambda trails: tw.funnel(trails).table[:, 1:],
}


def assert_same(one, other):
    one, other = (each.sort(pl.all()) for each in (one, other))
    assert_frame_equal(one, other, check_dtypes=False, rel_tol=1e-5, abs_tol=1e-5)


@pytest.mark.parametrize(("verb", "stays"), list(zip(VERBS, cycle([False, True]))))
def test_the_form_of_the_input_does_not_matter(verb, stays):
    expected = VERBS[verb](events(self_transitions=stays))
    for form, make in SAME.items():
        # Pairs are no whole trails, and the end of a sequence is never the end of a log.
        if ("pairs" in form and verb in ("order", "funnel")) or (form, verb) == ("sequences", "funnel"):
            continue
        print(form)
        assert_same(VERBS[verb](make(self_transitions=stays)), expected)


@pytest.mark.parametrize("verb", VERBS)
def test_a_filter_commutes_with_coarsening(verb):
    states = STATES.with_columns(coarse=pl.Series(list("ppqrs")), views=pl.Series([2, 2, 3, 9, 4]))
    trails, some = events(states=states), "user NOT IN ('3', '4')"
    expected = events(
        EVENTS.filter(~pl.col("user_id").is_in(["3", "4"])).with_columns(pl.col("event").replace("a", "b")),
        states[1:],
    )
    for changed in (trails.filter(some).coarsen("coarse"), trails.coarsen("coarse").filter(some)):
        assert_same(VERBS[verb](changed), VERBS[verb](expected))


@pytest.mark.parametrize(
    ("command", "verb"),
    [
        ("compare", lambda trails: tw.compare(trails, {"popular": POPULAR})),
        ("held-out", lambda trails: tw.held_out(trails, {"popular": POPULAR})),
        ("subgroups", tw.subgroups),
        ("order", tw.order),
        ("funnel", tw.funnel),
    ],
)
def test_the_command_line_equals_python_on_the_frame(command, verb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    EVENTS.write_csv("log.csv")
    STATES.write_csv("states.csv")
    flags = ["--states", "states.csv", "--no-self-transitions"]
    flags += [] if command in ("order", "funnel") else ["-H", "popular=target('views')"]
    printed = run_command(command, "log.csv", *flags, "--format", "json").tables
    saved = verb(events(self_transitions=False)).save("python.json")
    assert printed == json.loads(saved.read_text())
