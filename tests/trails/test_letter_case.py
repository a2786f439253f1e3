"""Ids such as Home and home are one state, or two, or a question. They are never two without a word."""

from string import ascii_letters

import polars as pl
import pytest
from dealt_logs import assert_same, deal_small, event_log
from naive_trails import pairs

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import BeliefError, InputError
from trailwise.tables import TableFile

ROWS = ("u,Home,1", "u,cart,2", "u,home,3", "u,cart,4")
ASKS = "letter_case='ignore'.*letter_case='keep'"
LAYOUTS = {
    "from_events": [{"user_id": [1] * 4, "event": ["Home", "cart", "home", "cart"], "timestamp": range(4)}],
    "from_transitions": [{"source": ["Home", "cart", "home"], "target": ["cart", "home", "cart"]}],
    "from_sequences": [[["Home", "cart", "home", "cart"]]],
    "from_paths": [{"path": ["Home > cart > home > cart"]}],
    "from_wide": [{"a": ["Home"], "b": ["cart"], "c": ["home"], "d": ["cart"]}, "a:d"],
    "from_matrix": [pl.DataFrame({"Home": [0, 0, 0], "cart": [1, 0, 1], "home": [0, 1, 0]})],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_asks_and_takes_either_answer(layout):
    def make(**options):
        return pairs(getattr(tw.Trails, layout)(*LAYOUTS[layout], **options))

    with pytest.raises(InputError, match=ASKS):
        make()
    assert make(letter_case="ignore") == {"home>cart": 2, "cart>home": 1}
    two = {"Home>cart": 1, "cart>home": 1, "home>cart": 1}
    assert make(letter_case="keep") == make(states=["Home", "home", "cart"]) == two


def test_the_question_names_both_lines(log):
    with pytest.raises(InputError, match=r"line 2 has 'Home', and .*line 4 has 'home'"):
        log(*ROWS).counts()


@pytest.mark.parametrize("other", ["caf\u00e9  x", "caf\u00e9 x\u200b", "CAF\u00c9\u00a0X"])
def test_what_cannot_be_seen_is_spelled_out(other):
    visits = [["caf\u00e9 x", "b", other]]
    with pytest.raises(InputError, match=r"'caf\\xe9 x'.*cannot be seen"):
        tw.Trails.from_sequences(visits).counts()
    assert len(tw.Trails.from_sequences(visits, letter_case="ignore").states) == 2


@pytest.mark.parametrize("unknown_states", ["error", "drop"])
def test_the_table_of_states_has_the_spelling(log, unknown_states):
    options = {"states": ["HOME", " cart "], "unknown_states": unknown_states}
    with pytest.raises(InputError, match=f"line 2 has 'Home', and the table of states has 'HOME'.*{ASKS}"):
        log(*ROWS, **options).counts()
    assert pairs(log(*ROWS, **options, letter_case="ignore")) == {"HOME>cart": 2, "cart>HOME": 1}


def test_an_id_that_could_be_either_of_two_states_is_unknown(log):
    for letter_case in (None, "ignore", "keep"):
        trails = log(*ROWS, states=["HOME", "home", "cart"], unknown_states="drop", letter_case=letter_case)
        assert trails.summary.left_out == {"unknown state": 1}


def test_ids_that_programs_make_need_no_telling(tmp_path):
    videos = ["dQw4w9WgXcQ", "dqw4w9wgxcq", "kJQP7kiw5Fk", "9bZkp7q19f0", "fJ9rUzIMcZQ"]
    assert len(tw.Trails.from_sequences([videos]).states) == 5
    assert len(tw.Trails.from_sequences([list(ascii_letters)]).states) == 52
    (tmp_path / "clicks.tsv").write_text("Red_Dwarf\tRed_dwarf\tlink\t12\n")
    clicks = tw.Trails.from_transitions(TableFile(tmp_path / "clicks.tsv", format="clickstream"))
    assert pairs(clicks) == {"Red_Dwarf>Red_dwarf": 12}
    with pytest.raises(InputError, match=ASKS):
        tw.Trails.from_sequences([["3F2504E0-4F89", "3f2504e0-4f89"]]).counts()


@pytest.mark.parametrize("is_file", [False, True])
def test_links_follow_the_trails(tmp_path, is_file):
    table = pl.DataFrame({"source": ["Home", " cart", "cart"], "target": ["cart", "home ", "gone"]})
    table.write_csv(tmp_path / "links.csv")
    links = b.links(tmp_path / "links.csv" if is_file else table, unknown_states="drop")

    def weights(letter_case):
        return links.to_dense(tw.Trails.from_sequences([["home", "cart"]], letter_case=letter_case)).tolist()

    assert weights("keep") == [[0, 1], [0, 0]]
    assert weights("ignore") == [[0, 1], [1, 0]]
    with pytest.raises(InputError, match=f"has 'Home', and the table of states has 'home'.*{ASKS}"):
        weights(None)


def test_coarser_states_follow_the_trails():
    def kinds(letter_case):
        states = {"id": list("abc"), "kind": ["Park", "park", "zoo"]}
        return pairs(
            tw.Trails.from_sequences([list("abc")], states=states, letter_case=letter_case).coarsen("kind")
        )

    assert kinds("ignore") == {"park>park": 1, "park>zoo": 1}
    assert kinds("keep") == {"Park>park": 1, "park>zoo": 1}
    with pytest.raises(InputError, match="'a' has 'Park', and the state 'b' has 'park'"):
        kinds(None)


def weights_of(belief, labels, letter_case=None):
    states = {"id": list("abc"), "label": labels}
    return belief.to_dense(
        tw.Trails.from_sequences([list("abc")], states=states, letter_case=letter_case)
    ).tolist()


@pytest.mark.parametrize("belief", [b.same("label"), b.kinds("label", {"zoo": {"sight": 1}})])
def test_categories_follow_the_trails(belief):
    labels = ["SIGHT", "sight ", "zoo"]
    assert weights_of(belief, labels, "ignore") == weights_of(belief, ["sight", "sight", "zoo"])
    assert weights_of(belief, labels, "keep") == weights_of(belief, ["other", "sight", "zoo"])
    with pytest.raises(BeliefError, match=f"state 'a' has 'SIGHT', and state 'b' has 'sight'.*{ASKS}"):
        weights_of(belief, labels)


def test_a_table_of_kinds_follows_the_trails():
    belief, labels = (
        b.kinds("label", {"zoo": {"Park": 1, "zoo": 1}}, unknown_kinds="drop"),
        ["park", "x", "zoo"],
    )
    assert weights_of(belief, labels, "ignore")[2] == [1, 0, 1]
    assert weights_of(belief, labels, "keep")[2] == [0, 0, 1]
    with pytest.raises(InputError, match=f"The table of kinds has 'Park'.*{ASKS}"):
        weights_of(belief, labels)


def test_tags_are_one_in_any_case_unless_they_are_short():
    belief, tags = b.shared("label"), ["Funny|funny|dark", "FUNNY", "Dark"]
    assert weights_of(belief, tags) == weights_of(belief, ["funny|dark", "funny", "dark"])
    assert weights_of(belief, tags, "keep") == [[3, 0, 0], [0, 1, 0], [0, 0, 1]]
    with pytest.raises(BeliefError, match=f"state 'c' has 'AA', and state 'a' has 'Aa'.*{ASKS}"):
        weights_of(belief, ["Aa|Bb", "Bb", "AA"])
    rows = b.shared("tag", table={"of": ["a", "B"], "tag": ["dark", "dark"]}, on="of")
    assert weights_of(rows, tags, "ignore")[0] == [1, 1, 0]
    with pytest.raises(InputError, match=f"has 'B', and the table of states has 'b'.*{ASKS}"):
        weights_of(rows, tags)


@pytest.mark.parametrize("is_streamed", [False, True])
def test_the_keys_of_a_join_follow_the_trails(log, monkeypatch, is_streamed):
    def ages(users, **options):
        rows = [f"{user},{state},{at}" for user in ("ada", "7", "bo") for at, state in enumerate("ab")]
        joined = log(*rows, **options).join({"user": users, "age": [30, 40, 50]})
        return joined.transitions["age"].to_list()

    if is_streamed:
        deal_small(monkeypatch)
    assert ages(["ada", "7.0", "cy"]) == [30, 40, None]
    assert ages(["7.0", "7", "bo"]) == [None, 40, 50]
    assert ages(["Ada", "7", "bo"], letter_case="ignore") == [30, 40, 50]
    assert ages(["Ada", "7", "bo"], letter_case="keep") == [None, 40, 50]
    with pytest.raises(InputError, match=f"'user' has 'ada', and the joined table has 'Ada'.*{ASKS}"):
        ages(["Ada", "7", "bo"])


def test_one_of_several_keys_may_differ_in_case():
    trails = tw.Trails.from_sequences([["home", "cart", "home"]], letter_case="ignore")
    roads = {"source": ["Home"], "target": ["cart"], "km": [2]}
    assert trails.join(roads, on=["source", "target"]).transitions["km"].to_list() == [2, None]


@pytest.mark.parametrize("options", [{}, {"states": [f"s{at}" for at in range(9)], "unknown_states": "drop"}])
def test_a_streamed_log_is_as_the_clean_one(tmp_path, monkeypatch, options):
    clean, event = event_log(0), pl.col("event")
    shouted = pl.when(pl.int_range(pl.len()) > 300).then(event.str.to_uppercase()).otherwise(event)
    clean.with_columns(event=shouted).write_csv(path := tmp_path / "log.csv")
    with pytest.raises(InputError, match=ASKS) as held:
        tw.Trails.from_events(path, **options).counts()
    deal_small(monkeypatch)
    with pytest.raises(InputError) as streamed:
        tw.Trails.from_events(path, **options).counts()
    assert str(streamed.value) == str(held.value)
    ignored = tw.Trails.from_events(path, letter_case="ignore", **options)
    assert_same(ignored, tw.Trails.from_events(clean, **options))
