"""What `count` means in an expression, and which columns give the target away."""

import polars as pl
import pytest

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import BeliefError

FLOWS = {"source": list("aabb"), "target": list("bcac"), "flow": [3, 1, 5, 1], "who": list("uuvv")}
VISITS = [list("abc"), list("ab"), list("bcab"), list("ca")] * 30


@pytest.fixture
def flows():
    return tw.Trails.from_transitions(FLOWS, count="flow", user="who")


@pytest.mark.parametrize("name", ["count", "flow"])
def test_an_expression_that_names_the_counts_means_the_rows(flows, name):
    for condition in (f"{name} > 1", f"{name} > avg({name})"):
        assert flows.filter(condition).transitions["count"].to_list() == [3, 5]
    shares = flows.with_columns(share=f"{name} / sum({name}) over (partition by source)")
    assert shares.transitions["share"].to_list() == pytest.approx([3 / 4, 1 / 4, 5 / 6, 1 / 6])
    users = flows.with_user_columns(most=f"max({name})", total=f"sum({name})").transitions
    assert users.select("most", "total").rows() == [(3, 4), (3, 4), (5, 6), (5, 6)]


@pytest.mark.parametrize("by", ["count", "flow > 2", "big"])
def test_groups_cannot_use_the_counts(flows, by):
    with pytest.raises(BeliefError, match="see the answer"):
        tw.compare(flows.with_columns(big="count > 2"), tw.split(b.uniform(), by=by))


def test_a_users_total_is_blind(flows):
    assert flows.with_user_columns(n="count(*)", m="sum(count)").foresight("n + m") == []


@pytest.mark.parametrize(
    "by",
    [
        "step = n",
        "last",
        "step = max(step) over (partition by user)",
        "count(*) over (partition by user)",
        "row_number() over (partition by user order by step desc)",
        pl.col("user").is_last_distinct(),
    ],
    ids=str,
)
@pytest.mark.parametrize("ends_first", [True, False])
def test_groups_cannot_see_where_a_trail_ends(by, ends_first):
    trails = tw.Trails.from_sequences(VISITS)
    trails = (trails.with_ends() if ends_first else trails).with_user_columns(n="count(*)")
    trails = trails.with_columns(last="step = max(step) over (partition by user)")
    assert trails.without_ends().foresight(by) == []
    with pytest.raises(BeliefError, match="where a trail stops"):
        tw.compare(trails if ends_first else trails.with_ends(), tw.split(b.uniform(), by=by))


def test_subgroups_leave_the_length_out_and_keep_what_is_blind():
    trails = tw.Trails.from_sequences(VISITS, {"age": [20, 30, 40] * 40}).with_user_columns(n="count(*)")
    trails = trails.with_columns(old="age > median(age)").with_ends()
    assert trails.foresight("old AND step / 2 > avg(step)") == []
    assert "n" not in tw.subgroups(trails).attributes


def test_whole_numbers_do_not_wrap_in_a_users_aggregate():
    table = pl.DataFrame(FLOWS).with_columns(x=pl.lit(2_000_000_000, pl.Int32))
    trails = tw.Trails.from_transitions(table, count="1", user="who").with_user_columns(
        s="sum(x)", q="sum(x * x * x)"
    )
    assert trails.transitions.select("s", "q").row(0) == (4_000_000_000, 1.6e28)
