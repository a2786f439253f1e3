import json

import polars as pl
import pytest
from spark_results import assert_close

import trailwise as tw
from trailwise.cli.app import main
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
def test_the_flag_and_the_key_move_the_work_to_spark(
    spark, tmp_path, capsys, monkeypatch, verb, flags, table
):
    town = tw.datasets.town(users=80)
    town.visits.write_csv(tmp_path / "visits.csv")
    town.pois.write_csv(tmp_path / "pois.csv")
    (tmp_path / "study.toml").write_text(STUDY)

    def run(*more):
        with pytest.raises(SystemExit, match="0"):
            main([verb, str(tmp_path / "study.toml"), "--format", "json", *more])
        return pl.DataFrame(json.loads(capsys.readouterr().out)[table])

    expected, counted, count = run("--engine", "local"), [], trails_module.count_transitions
    monkeypatch.setattr(
        trails_module,
        "count_transitions",
        lambda plan, *more: counted.append(plan.origin.name) or count(plan, *more),
    )
    assert_close(run(*flags), expected)
    assert all(name.startswith("a sample of") for name in counted)
