import json

import numpy as np
import pytest
from commands import run_command

import trailwise as tw
from trailwise import beliefs as b

IN_REFERENCE = {
    "uniform": "uniform",
    "nearby": "near(sigma='500m', lat='poiLat', lon='poiLon')",
    "popular": "target('poiPopularity')",
    "popular nearby": "near * target",
    "same theme": "same('poiTheme')",
    "sights first": "mixed(group(target, when='step <= 2'), group(near))",
}


def test_the_example_matches_the_reference(root, shared):
    reference = json.loads((shared / "reference/melbourne.json").read_text())
    study, data = root / "examples/melbourne.toml", shared / "data/flickr/melbourne"
    kappas = ",".join(map(str, reference["kappas"]))
    result = run_command("compare", study, "--data", data, "--kappas", kappas, "--format", "json").tables
    assert result["ranking"][0]["hypothesis"] == "popular nearby"
    for name, formula in IN_REFERENCE.items():
        curve = {row["kappa"]: row["log_evidence"] for row in result["curves"] if row["hypothesis"] == name}
        np.testing.assert_allclose(
            [curve[kappa] for kappa in reference["kappas"]], reference[formula], rtol=1e-8
        )


def test_the_manual_states_what_fitting_finds(root, shared):
    study = tw.load_study(root / "examples/melbourne.toml", shared / "data/flickr/melbourne")
    place, popular = {"lat": "poiLat", "lon": "poiLon"}, study.hypotheses["popular"]
    near = b.near(tw.between("50m", "5km"), **place)
    hypotheses = {
        "guess": study.hypotheses["popular nearby"],
        "sigma": near * popular,
        "both": near * popular ** tw.between(0, 2),
        "gravity": b.gravity("poiPopularity", power=tw.between(0, 4), **place),
    }
    result = tw.compare(study.trails, hypotheses)
    evidence = dict(result.ranking["hypothesis", "log_evidence"].rows())
    found = {row[:2]: row[2:] for row in result.parameters.rows()}
    assert found["sigma", "sigma"] == pytest.approx((370, 345, 380), abs=3)
    assert found["both", "exponent of target('poiPopularity')"] == pytest.approx((1.0, 0.9, 1.1), abs=0.05)
    assert found["gravity", "power"] == pytest.approx((1.43, 1.37, 1.49), abs=0.01)
    assert evidence["sigma"] - evidence["guess"] == pytest.approx(53, abs=0.6)
    assert evidence["gravity"] - evidence["sigma"] == pytest.approx(261, abs=0.6)
    assert evidence["both"] < evidence["sigma"]
    page = " ".join((root / "docs/fitting.md").read_text(encoding="utf-8").split())
    claims = (
        "370 m (345 to 380 m)",
        "factor of 53",
        "1.0 (0.9 to 1.1)",
        "1.43 (1.37 to 1.49), and leads by 261",
    )
    assert [
        claim for claim in (*claims, f"{study.trails.summary.transitions:,} moves") if claim not in page
    ] == []
