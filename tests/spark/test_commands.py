import polars as pl
import pytest
from commands import run_command
from spark_results import assert_close

import trailwise as tw
from trailwise.trails import trails as trails_module

STUDY = """
[trails]
events = "visits.csv"
state = "poi"
states = "pois.csv"
self_transitions = false
[hypotheses]
nearby = "near(sigma='500m')"
[subgroups]
attributes = ["hour"]
against = "nearby"
engine = "spark"
"""


@pytest.mark.parametrize(
    ("verb", "flags", "table"), [("compare", ["--engine", "spark"], "curves"), ("subgroups", [], "subgroups")]
)
def test_the_flag_and_the_key_move_the_work_to_spark(spark, tmp_path, monkeypatch, verb, flags, table):
    town = tw.datasets.town(users=80)
    town.visits.write_csv(tmp_path / "visits.csv")
    town.pois.write_csv(tmp_path / "pois.csv")
    (tmp_path / "study.toml").write_text(STUDY)

    def run(*more):
        return pl.DataFrame(
            run_command(verb, tmp_path / "study.toml", "--format", "json", *more).tables[table]
        )

    expected, counted, count = run("--engine", "local"), [], trails_module.count_transitions
    monkeypatch.setattr(
        trails_module,
        "count_transitions",
        lambda plan, *more: counted.append(plan.origin.name) or count(plan, *more),
    )
    assert_close(run(*flags), expected)
    assert all(name.startswith("a sample of") for name in counted)
