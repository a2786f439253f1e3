import json

import numpy as np
import pytest
import wikispeedia

import trailwise as tw


@pytest.fixture(scope="module")
def study(shared):
    return wikispeedia.study(shared / "data/wikispeedia")


def test_every_curve_matches_the_reference(study, shared):
    reference, (trails, hypotheses) = json.loads((shared / "reference/wikispeedia.json").read_text()), study
    size = trails.summary.users, trails.summary.transitions, trails.summary.states
    assert size == (reference["paths"], reference["transitions"], reference["states"])
    assert list(hypotheses) == list(reference)[-5:]
    curves = tw.compare(trails, hypotheses, kappas=reference["kappas"]).curves
    for name in hypotheses:
        np.testing.assert_allclose(curves.filter(hypothesis=name)["log_evidence"], reference[name], rtol=1e-8)


def test_players_go_by_degree_first_and_by_similarity_later(study, shared, tmp_path, monkeypatch):
    # The texts are slow to read, so this run shares them with the test above.
    monkeypatch.setattr(wikispeedia, "study", lambda folder: study)
    result = wikispeedia.main([str(shared / "data/wikispeedia"), "--report", str(tmp_path / "r.html")])
    assert result.winner == "degree, similar"
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "The groups matter" in report
    assert "United States" in report


def test_a_folder_without_the_data_is_explained(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        wikispeedia.main([str(tmp_path)])
    assert "lacks articles.tsv" in capsys.readouterr().err


def test_the_manual_states_what_fitting_and_the_orders_find(study, root):
    trails, hypotheses = study
    whole, first, later = (tw.beliefs.mix(hypotheses["degree"], hypotheses["similar"]) for _ in range(3))
    phases = tw.mixed(tw.group(first, when="step <= 2"), tw.group(later))
    table = tw.compare(trails, {"whole": whole, "phases": phases}).profiles.table
    degree, similar = table.filter(hypothesis="whole")["estimate"]
    early, _, late, _ = table.filter(hypothesis="phases").iter_rows(named=True)
    page = " ".join((root / "docs/fitting.md").read_text(encoding="utf-8").split())
    assert f"{trails.summary.transitions:,} clicks" in page
    assert f"gives {degree:.0%} to links weighted by degree and {similar:.0%} to links" in page
    assert f"degree has {early['estimate']:.0%} of the first two clicks, and under 0.1% of the later" in page
    assert late["high"] < 0.001
    assert late["remark"] == "peaks at the lower edge of its range"
    assert (tw.order(trails, alpha=1).best, tw.order(trails).best) == (0, 3)
