import html
import json
import re

import numpy as np
import polars as pl
import pytest
from made_results import AWKWARD, comparison

import trailwise as tw
from trailwise import beliefs as b
from trailwise.inference.groups import shuffles
from trailwise.report.export import as_csv, as_json
from trailwise.report.page import as_html
from trailwise.report.palette import looks
from trailwise.report.plots import as_svg
from trailwise.report.views import view_of

POPULAR, NEXT = b.target("views"), b.matrix(np.roll(np.eye(4), 1, axis=1))


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


@pytest.fixture(scope="module")
def trails():
    """Half of 60 users walk round, and the others go to the popular states."""
    rng, user = np.random.default_rng(0), np.repeat(np.arange(60), 20)
    sources, is_round = rng.integers(4, size=len(user)), user % 2 == 0
    targets = np.where(is_round, (sources + 1) % 4, rng.choice(4, len(user), p=[0.4, 0.3, 0.2, 0.1]))
    table = pl.DataFrame({"source": sources, "target": targets, "round": is_round, "team": user % 30})
    table = table.with_columns(
        who=pl.Series(f"secret{each}" for each in user),
        share=np.where(is_round, 0.7, 0.3),
        odd=pl.Series(AWKWARD).gather(user % len(AWKWARD)),
    )
    states = pl.DataFrame({"id": range(4), "name": ["Zoo", "Pier", "Mill", "Inn"], "views": [4, 3, 2, 1]})
    return tw.Trails.from_transitions(table, user="who", states=states)


@pytest.fixture(scope="module")
def result(trails):
    hypotheses = {
        "kinds": tw.mixed(tw.group(NEXT, when="round", name="<script>"), tw.group(POPULAR)),
        "guess": tw.mixed(tw.group(NEXT, probability="share"), tw.group(POPULAR)),
        "teams": tw.split(POPULAR, by="team"),
        "each": tw.split(POPULAR, by="user"),
    }
    return tw.compare(trails, hypotheses, kappas=[0, 10, 1000])


def test_the_report_has_sizes_gains_and_membership_but_no_user(result):
    markup = as_html(result)
    text = words(markup)
    assert "<script" not in markup
    assert "secret" not in markup
    assert re.search(r"<script> matrix\(\[\[[^()]*\]\]\) 600 50\.0%", text)
    assert f"the real labels gain {result.shuffled('kinds')['gain'][0]:,.1f}" in text
    assert "In all, 30 groups of 40 to 40 transitions (median 40). Those not listed have 73.3%" in text
    assert (
        "In all, 60 groups of 20 to 20 transitions (median 20). A group of one user is never named." in text
    )
    assert text.count("Shuffling cannot tell") == 1
    assert text.count("Membership is uncertain") == 1
    sure = (result.membership("guess")["p_1"] >= 0.9).mean()
    assert f"{result.membership('guess')['p_1'].mean():.1%} 0.0% {sure:.1%}" in text
    assert "'kinds' leads 'guess'" in text


def test_data_too_large_to_shuffle_still_get_their_report(trails, monkeypatch):
    monkeypatch.setattr(shuffles, "MOST_TRANSITIONS", 100)
    text = words(as_html(tw.compare(trails, tw.split(POPULAR, by="round"), kappas=[10])))
    assert "The labels were not shuffled. Shuffling takes up to 100 transitions" in text


def test_an_explanation_alone_has_names_and_the_comparisons_colours(result):
    found = result.explain("teams", "guess")
    for shown in (as_svg(found), as_html(found)):
        assert "Pier" in shown
        assert looks(result.hypotheses)["guess"].colour in shown


def test_an_estimate_shows_its_error_everywhere_and_an_exact_value_nowhere():
    estimate, exact = (comparison({"near": 900}, error=error) for error in (0.42, 0.0))
    for show in (repr, as_html, as_svg):
        assert "± 0.42" in show(estimate)
        assert "±" not in show(exact)
    rows = view_of(estimate).curves.panels()[0]["data"]["values"]
    assert [row["high"] - row["low"] for row in rows] == pytest.approx([4 * 0.42] * len(rows))


@pytest.mark.parametrize("by", ["round", "team", "odd"])
def test_subsets_print_plot_and_save(trails, by, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    hypotheses = {"next": NEXT, "popular": POPULAR, "seen": b.observed()}
    result = tw.compare(trails, hypotheses, kappas=[10, 1000], by=by)
    markup, text, picture = as_html(result), repr(result), words(as_svg(result))
    for value, name, factor in result.ranking[by, "hypothesis", "log_bayes_factor"].iter_rows():
        for shown in (text, words(markup)):
            assert f"{factor:z,.1f}" in shown
        assert str(value).lower() in picture.lower()
        assert name in picture
    assert "<script" not in markup
    ids = re.findall(r' id="([^"]*)"', markup)
    assert len(ids) == len(set(ids))
    assert result.plot().to_dict(validate=True)
    assert json.loads(as_json(result))["ranking"] == result.ranking.to_dicts()
    assert as_csv(result).startswith(f"{by},hypothesis,log_evidence")


@pytest.mark.parametrize("by", ["round", "team"])
def test_each_factor_stands_under_its_subset_and_hypothesis(trails, by):
    result = tw.compare(trails, {f"h{at}": POPULAR**at + NEXT for at in range(8)}, kappas=[100], by=by)
    cells = {
        frozenset((row.cells[0], column.title)): cell
        for table in view_of(result).factors()
        for row in table.rows
        for column, cell in zip(table.columns[1:], row.cells[1:], strict=True)
    }
    rows = result.ranking[by, "hypothesis", "log_bayes_factor"].iter_rows()
    assert cells == {frozenset((str(value).lower(), name)): f"{factor:z,.1f}" for value, name, factor in rows}
