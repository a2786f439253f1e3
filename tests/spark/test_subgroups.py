import polars as pl
import pytest
from spark_results import assert_close, both_trails, cached, on_spark
from waiting import eventually

import trailwise as tw
from trailwise import beliefs as b
from trailwise.mining import engines

ATTRIBUTES = ["country", "senior", "hour"]
TESTED = ["p_value", "significant"]


@pytest.fixture(scope="module")
def trails(spark, tmp_path_factory):
    town = tw.datasets.town(users=600)
    events = town.visits.join(town.users, on="user_id", maintain_order="left").with_columns(
        senior=pl.col("age") >= 60
    )
    return both_trails(
        spark, events, tmp_path_factory.mktemp("town"), state="poi", states=town.pois, max_gap="8h"
    )


def test_a_search_against_links_on_spark_is_one_machines(spark, trails, tmp_path):
    local, remote = trails
    links = local.transitions.select("source", "target")[::5]
    assert remote.summary.transitions
    before = cached(spark)
    found, expected = (
        tw.subgroups(
            each,
            ["country", "age", "hour"],
            against=b.links(table) + b.near("500m"),
            distance="hellinger",
            top=4,
        )
        for each, table in ((remote, on_spark(spark, links, tmp_path)), (local, links))
    )
    assert_close(found.table, expected.table)
    assert (found.finding, found.notes, found.candidates) == (
        expected.finding,
        expected.notes,
        expected.candidates,
    )
    assert_close(found.explain(0).states, expected.explain(0).states)
    # The search needs more columns, so the trails' own cache gives way to a new one.
    eventually(lambda: len(cached(spark)) <= len(before))


def test_only_the_confirmation_rests_on_the_sample(trails, monkeypatch):
    local, remote = trails
    monkeypatch.setattr(engines, "SAMPLE", local.summary.transitions // 2)
    found, expected = tw.subgroups(remote, ATTRIBUTES, top=3), tw.subgroups(local, ATTRIBUTES, top=3)
    assert found.table["description"][0].startswith("senior = ")
    assert_close(found.table.drop(TESTED).sort("score")[-1], expected.table.drop(TESTED).sort("score")[-1])
    assert "p-values come from a random sample of" in " ".join(found.notes)
    assert found.summary == expected.summary
    assert found.explain(0).figures["transitions"].item() < 0.7 * found.table["transitions"][0]
    assert "those of a random sample" in found.explain(0).finding

    again = expected.confirm(remote)
    assert_close(again.table.drop(TESTED), expected.table.drop(TESTED))
