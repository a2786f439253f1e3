import json
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import trailwise as tw
from trailwise import beliefs as b

ODD = '<script>it\'s "x"</script>'


@pytest.fixture(scope="module")
def found():
    """1,000 states with long names. Users of the odd kind are drawn to the first three."""
    rng, users = np.random.default_rng(0), np.repeat(np.arange(400), 50)
    visits = np.where(
        rng.random(len(users)) < 0.6, rng.integers(12, size=len(users)), rng.integers(1000, size=len(users))
    )
    visits = np.where((users < 100) & (rng.random(len(users)) < 0.4), visits % 3, visits)
    events = pl.DataFrame({"user_id": [f"secret{user}" for user in users], "event": visits})
    events = events.with_columns(pl.Series("=kind", np.where(users < 100, ODD, "plain")))
    states = pl.DataFrame(
        {"id": range(1000), "name": [f"{'A very long name ' * 9}<b>{at}" for at in range(1000)]}
    )
    trails = tw.Trails.from_events(events, time=None, states=states)
    return tw.subgroups(trails, selectors=["step < 9"], attributes=["=kind"], top=3)


def test_the_report_has_each_subgroup_and_keeps_text_as_text(found, tmp_path):
    page = found.save(tmp_path / "report.html").read_text(encoding="utf-8")
    for part in ("<svg", "The transitions that differ most", "add most to the score", "Example trails"):
        assert page.count(part) == 3
    assert "SubTrails" in page
    assert "&lt;script&gt;" in page
    assert not re.search("<script|<b>|secret", page + found._repr_html_())


def test_the_graph_stays_small_with_a_thousand_states(found, tmp_path):
    picture = ElementTree.parse(found.explain(0).save(tmp_path / "graph.svg")).getroot()
    assert int(picture.get("width")) < 950
    assert int(picture.get("height")) < 700
    lines = [each for each in picture.iter() if each.get("aria-roledescription") == "line mark"]
    assert sorted(each.get("stroke") for each in lines) == ["#0072b2"] * 7 + ["#d55e00"] * 7


def test_the_table_shows_the_largest_differences_on_both_sides(found):
    first = found.explain(0)
    differences, text = first.cells["difference"], repr(first).partition("destinations")[0]
    for number in (*differences.top_k(4), *differences.bottom_k(4)):
        assert f"{number:+,.1f}\n" in text


def test_every_result_prints_plots_and_saves(found, tmp_path):
    for result in (found, found.explain(1), found.check(samples=50)):
        assert result.finding[:40] in repr(result)
        assert result.plot().to_dict()["title"]["text"][0] in result.finding
        assert result.save(tmp_path / "x.png").read_bytes()[:4] == b"\x89PNG"
        assert "<h1>" in result.save(tmp_path / "x.html").read_text(encoding="utf-8")
        assert json.loads(result.save(tmp_path / "x.json").read_text()).keys() == result.tables().keys()
    assert pl.read_csv(found.save(tmp_path / "x.csv")).columns == found.table.columns
    assert found.plot(1).to_dict() == found.explain(1).plot().to_dict()


def test_a_subgroup_that_does_not_differ_and_one_that_is_empty_are_drawn(tmp_path):
    frame = pl.DataFrame({"source": "a", "target": list("abab"), "kind": list("xxyy")})
    found = tw.subgroups(tw.Trails.from_transitions(frame), against=b.uniform())
    again = found.confirm(tw.Trails.from_transitions(frame.head(2)))
    for result in (found, again):
        assert "None of its transitions" in result.save(tmp_path / "x.html").read_text(encoding="utf-8")
        for part in (result.explain(1), result.check(1)):
            assert "NaN" not in part.save(tmp_path / "x.svg").read_text(encoding="utf-8")
