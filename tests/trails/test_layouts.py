import numpy as np
import pandas as pd
import polars as pl
import pytest
from naive_trails import pairs
from scipy import sparse

import trailwise as tw
from trailwise.errors import InputError, LimitError


def test_transitions_with_counts():
    table = {
        "a": ["x", "x", "y", None, "z", "y"],
        "b": ["y", "y", "y", "x", "x", "q"],
        "n": [3, 1, 2, 5, 0, 7],
    }
    trails = tw.Trails.from_transitions(table, "a", "b", "n", states=list("zyx"), unknown_states="drop")
    assert trails.counts().toarray().tolist() == [[0, 0, 0], [0, 2, 0], [0, 4, 0]]
    assert trails.counts().dtype == np.int64
    assert trails.summary.left_out == {"empty state": 5, "unknown state": 7}
    assert "5 transitions with an empty state" in repr(trails)
    assert (trails.summary.users, trails.moves().summary.left_out["self-transition"]) == (None, 2)


@pytest.mark.parametrize("count", ["-1", "0.5", "", "many", "inf"])
def test_a_count_is_a_whole_number(tmp_path, count):
    (tmp_path / "t.csv").write_text(f"source,target,n\na,b,1\n\nb,a,{count}\n")
    with pytest.raises(InputError, match="line 4: 'n' is"):
        tw.Trails.from_transitions(tmp_path / "t.csv", count="n").counts()


def test_rows_of_units_and_totals_make_no_state_and_change_no_type(tmp_path):
    (tmp_path / "t.csv").write_text("source,target,n,way,\n,,,km,\na,b,2,1.5,\nTotal,,2,1.5,\n")
    trails = tw.Trails.from_transitions(tmp_path / "t.csv", count="n")
    assert (trails.transitions.rows(), len(trails.states)) == ([("a", "b", 2, 1.5)], 2)


def test_a_column_named_count_is_the_count():
    assert pairs(tw.Trails.from_transitions({"source": ["a"], "target": ["b"], "Count": [3]})) == {"a>b": 3}


def test_columns_named_like_patterns(tmp_path):
    (tmp_path / "t.csv").write_text("source,target,*,^s.*$\na,b,1,2\n")
    for table in (tmp_path / "t.csv", {"source": ["a"], "target": ["b"], "*": [1], "^s.*$": [2]}):
        assert tw.Trails.from_transitions(table).transitions.rows() == [("a", "b", 1, 1, 2)]


def test_counts_past_the_limit():
    with pytest.raises(LimitError, match="add up to"):
        tw.Trails.from_matrix([[1e300]])


def test_transitions_make_the_same_trails_again():
    trails = tw.Trails.from_sequences([list("abca"), list("cb")])
    again = tw.Trails.from_transitions(trails.transitions, count="count", user="user")
    assert again.transitions.select(trails.columns).equals(trails.transitions)


def test_sequences_with_attributes():
    sequences = [["a", 1, 1.0], (), np.array([2, 1]), iter(["a", None, "a"])]
    trails = tw.Trails.from_sequences(sequences, attributes={"age": [30, 40, 50, 60], "step": list("wxyz")})
    assert trails.transitions.select("user", "source", "target", "age", "row_step").rows() == [
        ("0", "a", "1", 30, "w"),
        ("0", "1", "1", 30, "w"),
        ("2", "2", "1", 50, "y"),
    ]
    assert pairs(tw.Trails.from_sequences(pl.Series([[1, 2], [], None, [2, 1]]))) == {"1>2": 1, "2>1": 1}


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        (["home", "cart"], {}, "index 0 is 'home', not a list"),
        (7, {}, "list of lists"),
        ([[1, 2]], {"attributes": {"x": [1, 2]}}, "2 rows, but there are 1 sequences"),
        ([[1, 2], [1, 3]], {"states": [1, 2]}, "index 1: the state '3'"),
        ([], {}, "no transitions"),
    ],
)
def test_bad_sequences(sequences, options, message):
    with pytest.raises(InputError, match=message):
        tw.Trails.from_sequences(sequences, **options).counts()


@pytest.mark.parametrize("steps", ["08:00:11:00", ["08:00", "09:00", "10:00", "11:00"]])
def test_wide_tables(tmp_path, steps):
    rows = [
        "Diary",
        "id,08:00,09:00,10:00,11:00,age",
        "p,a,b,,,30",
        "",
        "q,,b,,a,40",
        "p,,,b,a,31",
        ",a,a,a,a,1",
    ]
    (tmp_path / "w.csv").write_text("\n".join(rows))
    trails = tw.Trails.from_wide(tmp_path / "w.csv", steps, user="ID")
    found = trails.transitions.select("user", "trail", "source", "target", "age")
    assert found.rows() == [("p", 1, "a", "b", 30), ("p", 2, "b", "a", 31)]
    assert trails.summary.left_out == {"no user": 1, "empty state": 1}
    with pytest.raises(InputError, match="line 3, column '08:00': the state 'a'"):
        tw.Trails.from_wide(tmp_path / "w.csv", steps, states=["b"]).counts()


@pytest.mark.parametrize("steps", ["b:a", "a", ["a", "a"], 3, "a:c"])
def test_bad_steps(steps):
    with pytest.raises(InputError, match=r"steps is|no column 'c'"):
        tw.Trails.from_wide({"a": [1], "b": [2]}, steps)


@pytest.mark.parametrize(
    "kind", [list, np.array, np.float32, sparse.csc_array, sparse.coo_matrix, pd.DataFrame]
)
def test_matrices(kind):
    trails = tw.Trails.from_matrix(kind([[1, 2], [0, 3]]))
    assert pairs(trails) == {"0>0": 1, "0>1": 2, "1>1": 3}
    named = tw.Trails.from_matrix(kind([[1, 2], [0, 3]]), states=["b", "a"], self_transitions=False)
    assert pairs(named) == {"b>a": 2}


def test_a_crosstab_is_read_by_its_labels():
    table = pd.crosstab(pd.Series(list("aab")), pd.Series(list("bcc")))
    assert pairs(tw.Trails.from_matrix(table)) == {"a>b": 1, "a>c": 1, "b>c": 1}


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([[0, 0.5], [1, 0]], r"counts\[0, 1\] is 0.5"),
        ([[0, 1], [-1, 0]], r"counts\[1, 0\] is -1"),
        ([[np.nan]], "is nan"),
        ([[1, 2]], "one row and one column"),
        ([[1], [1, 2]], "square matrix"),
        ({"a": 1}, "square matrix"),
        ([[0]], "no transitions"),
    ],
)
def test_bad_matrices(counts, message):
    with pytest.raises(InputError, match=message):
        tw.Trails.from_matrix(counts).counts()


def test_a_count_with_thousands(tmp_path):
    (tmp_path / "flows.tsv").write_text("source\ttarget\tcount\na\tb\t2,000\nb\ta\t15\n")
    assert pairs(tw.Trails.from_transitions(tmp_path / "flows.tsv")) == {"a>b": 2000, "b>a": 15}
