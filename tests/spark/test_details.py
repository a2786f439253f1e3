"""Groups on Spark, and what a comparison works out on request."""

import polars as pl
import pytest
from spark_results import assert_close, assert_same, both_trails, cached

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import InputError, LimitError
from trailwise.inference.distributed import backend

pytestmark = pytest.mark.usefixtures("nothing_collected")

NEARBY, POPULAR = b.near("500m"), b.target("views")
HYPOTHESES = {
    "both": NEARBY * POPULAR,
    "country": tw.split(NEARBY, "country"),
    "phases": tw.mixed(tw.group(POPULAR, when="step <= 2"), tw.group(NEARBY)),
    "blend": tw.mixed(tw.group(POPULAR, probability="age / 100.0"), tw.group(NEARBY), blend=True),
    "three": tw.mixed(
        tw.group(POPULAR, "step = 1", 0.3), tw.group(b.uniform(), "step = 1", 0.2), tw.group(NEARBY)
    ),
}


@pytest.fixture(scope="module")
def results(spark, tmp_path_factory):
    town = tw.datasets.town(users=100)
    events = town.visits.join(town.users, on="user_id", maintain_order="left")
    trails = both_trails(
        spark, events, tmp_path_factory.mktemp("town"), state="poi", states=town.pois, max_gap="8h"
    )
    return tw.compare(trails[1], HYPOTHESES, [1, 30, 1000], engine="spark"), tw.compare(
        trails[0], HYPOTHESES, [1, 30, 1000]
    )


def test_certain_uncertain_blended_and_sampled_groups(results):
    assert_same(*results)
    assert results[0].curves.filter(hypothesis="three")["error"].min() > 0


@pytest.mark.parametrize("name", ["country", "blend"])
def test_group_sizes(results, name):
    assert_close(*(each.group_sizes(name) for each in results))


@pytest.mark.parametrize("name", ["phases", "blend"])
def test_shuffles_are_those_of_one_machine(spark, results, name):
    before = cached(spark)
    assert_close(*(each.shuffled(name, shuffles=3) for each in results))
    assert cached(spark) <= before


def test_explain_brings_every_state_and_only_the_ends_of_the_cells(results, monkeypatch):
    monkeypatch.setattr(backend, "USUAL_TOP", 20)
    found, expected = (each.explain("both", "blend") for each in results)
    assert_close(found.states, expected.states)
    assert_close(found.cells, pl.concat([expected.cells.head(20), expected.cells.tail(20)]))
    assert found.finding == expected.finding
    assert_close(results[0].misses("phases"), results[1].misses("phases", top=20))
    with pytest.raises(LimitError, match="limit on Spark is 100,000"):
        results[0].explain(top=100_001)


def test_membership_is_refused_with_a_remedy(results):
    with pytest.raises(InputError, match=r"group_sizes\(\) has the totals"):
        results[0].membership()


def test_a_fitted_probability_of_blended_groups(results):
    hypothesis = tw.mixed(tw.group(POPULAR, "step <= 2", tw.between(0, 1)), tw.group(NEARBY), blend=True)
    assert_same(
        *(tw.compare(results[1].trails, hypothesis, [300], engine=each) for each in ("spark", "local"))
    )


def test_the_report(results, tmp_path):
    tw.compare(results[0].trails, {"both": NEARBY * POPULAR}, [30], engine="spark").save(
        tmp_path / "report.html"
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "The states that count most" in page
    assert "observed share of the transitions" in page
