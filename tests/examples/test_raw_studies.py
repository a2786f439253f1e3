"""The studies of shuttles, Edinburgh and abandoned games go from the published files to a report."""

import csv
import gzip

import giving_up

import trailwise as tw


def test_shuttles_pass_several_junctions_and_keep_their_direction(root, shared, tmp_path):
    study = tw.load_study(root / "examples/shuttles.toml", shared / "data/roads/chicago")
    assert (study.trails.summary.trails, study.trails.summary.states) == (889, 9429)
    result = study.compare()
    assert result.ranking["hypothesis"].to_list() == [
        "as the crow flies",
        "a few streets on",
        "streets",
        "uniform",
    ]
    assert "as the crow flies" in result.save(tmp_path / "report.html").read_text()
    assert study.order().finding.startswith("One step of memory is not enough")


def test_distance_explains_edinburgh_in_august_too(root, shared):
    study = tw.load_study(root / "examples/edinburgh.toml", shared / "data/flickr/cikm16")
    with gzip.open(shared / "data/flickr/cikm16/traj-Edin.csv.gz", "rt") as lines:
        trails = [row["trajID"] for row in csv.DictReader(lines)]
    assert study.trails.summary.transitions == len(trails) - len(set(trails))
    behind = dict(study.compare().ranking["hypothesis", "log_bayes_factor"].rows())
    assert behind["power_law"] == 0
    assert max(behind["gaussian"], behind["August differs"], behind["same kind"]) < -10


def test_players_who_give_up_steer_less_from_the_start(shared, tmp_path):
    result = giving_up.main([str(shared / "data/wikispeedia"), "--report", str(tmp_path / "report.html")])
    best = "hubs in the goal's subject"
    won, abandoned = (
        dict(result[outcome].parameters.filter(hypothesis=best)["parameter", "estimate"].rows())
        for outcome in ("won", "abandoned")
    )
    for parameter in ("power of the degree", "pull of the subject"):
        assert won[parameter] > abandoned[parameter] + 0.05
    assert "abandoned" in (tmp_path / "report.html").read_text()
