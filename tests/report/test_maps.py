import re
from base64 import b64decode

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import InputError
from trailwise.geo import Grid, Hexagons, Regions
from trailwise.geo.distances import haversine
from trailwise.report.maps.shading import diverging, sequential
from trailwise.report.views.map import Places

STATES = {
    "poiID": [1, 2, 3, 4],
    "poiName": ["<script>", "Pier", "Zoo", "Nowhere"],
    "poiLat": [50, 50.01, 50.02, None],
    "poiLon": [8, 8.02, 8.01, None],
    "views": [1, 2, 5, 0],
}


@pytest.fixture(scope="module")
def trails():
    walks = [[1, 2, 1, 2, 3]] * 30 + [[1, 3, 1, 3, 2]] * 30 + [[4, 1]]
    return tw.Trails.from_sequences(walks, {"kind": ["a"] * 30 + ["b"] * 31}, states=STATES)


def on(points, space=None):
    lat, lon = np.array(points).T
    return tw.Trails.from_points({"lat": lat, "lon": lon}, space, user=None, time=None)


def drawing(found, tmp_path):
    return b64decode(re.search('base64,([^"]*)"', found.save(tmp_path / "a.svg").read_text())[1]).decode()


def test_visits_are_the_arrivals(trails):
    assert tw.map_visits(trails).table["state", "visits"].rows() == [("2", 90), ("3", 90), ("1", 61)]
    assert tw.map_visits(trails, source=3).table["state", "lat", "visits"].rows() == [
        ("1", 50, 30),
        ("2", 50.01, 30),
    ]


def test_a_belief_is_its_row_from_the_busiest_state(trails):
    found = tw.map_belief(trails, b.target("views"))
    assert dict(found.table["state", "probability"].rows()) == pytest.approx(
        {"3": 5 / 8, "2": 2 / 8, "1": 1 / 8}
    )
    assert found.finding.startswith("From <script>, target('views')")
    assert tw.map_belief(trails, b.links({"source": [1], "target": [2]}), 3).plot().layer


def test_an_explanation_and_a_subgroup_keep_their_numbers(trails):
    explanation = tw.compare(trails, {"popular": b.target("views")}).explain()
    expected = explanation.states.filter(pl.col("state") != "4")["state", "log_bayes_factor"]
    assert tw.map_explanation(explanation).table["state", "log_bayes_factor"].equals(expected)
    found = tw.subgroups(trails, attributes=["kind"])
    subgroup = found.explain(found.table["description"].index_of("kind = 'a'"))
    assert dict(tw.map_subgroup(subgroup, source=1).table["state", "difference"].rows()) == {
        "2": 30,
        "3": -30,
    }
    assert tw.map_subgroup(subgroup).table["difference"].sum() == pytest.approx(0)


def test_observed_and_believed_moves_share_a_window_and_a_key(trails):
    result = tw.compare(trails, {"popular": b.target("views")})
    observed, believed = (each.result.sheet for each in Places.of(result).pair)
    assert (observed.window, observed.shading) == (believed.window, believed.shading)
    assert observed.values[1:].tolist() == [0.5, 0.5]


def test_a_report_names_the_coordinate_that_costs_it_its_maps(tmp_path):
    walks, kinds = [[1, 2, 1, 2, 3]] * 30 + [[1, 3, 1, 3, 2]] * 30, {"kind": ["a"] * 30 + ["b"] * 30}
    trails = tw.Trails.from_sequences(walks, kinds, states=STATES | {"poiLat": [50, 500.1, 50, 50]})
    result, found = tw.compare(trails, {"views": b.target("views")}), tw.subgroups(trails, ["kind"])
    for each in (result, result.explain(), tw.compare(trails, {}, by="kind"), found, found.explain(0)):
        page = each.save(tmp_path / "a.html").read_text()
        assert len(re.findall(r"There are no maps\. The state &#39;2&#39;.*500\.1", page)) == 1


def test_reports_have_maps_where_states_have_places(trails, tmp_path):
    page = (
        tw.compare(trails, {"popular": b.target("views")}, kappas=[10]).save(tmp_path / "a.html").read_text()
    )
    assert page.count('<figure class="map">') == 4
    assert "<script" not in page
    assert ">&lt;script&gt;</text>" in page
    assert all(link.startswith(("#", "data:image/")) for link in re.findall('href="([^"]*)"', page))
    assert "img-src data:" in page
    found = tw.subgroups(trails, attributes=["kind"])
    assert '<figure class="map">' in found.save(tmp_path / "b.html").read_text()
    plain = tw.Trails.from_sequences([["a", "b"]])
    assert 'class="map"' not in tw.compare(plain).save(tmp_path / "c.html").read_text()
    with pytest.raises(InputError, match="needs states that have places"):
        tw.map_visits(plain)


@pytest.mark.parametrize("space", [Grid("100m"), Hexagons(10)])
@pytest.mark.parametrize("middle", [(52.5, 13.4), (-17, 180)])
def test_the_view_ignores_a_stray_fix_and_the_date_line(space, middle):
    points = np.random.default_rng(0).normal(middle, 0.003, (6, 2))
    sheet = tw.map_visits(on([*points[:3], (0, 0), *points[3:]], space)).sheet
    window = sheet.window
    assert sheet.beyond == "Out of view: 1 outlying state."
    width = haversine(middle[0], window.west, middle[0], window.east)
    assert 300 < width < 3000
    assert width / window.width == pytest.approx(window.metres_per_pixel, rel=0.01)


def test_a_region_is_drawn_where_it_is_with_its_hole(tmp_path):
    inner = shapely.box(1, 1, 2, 2)
    shapes = shapely.to_wkb([shapely.box(0, 0, 4, 3).difference(inner), inner]).tolist()
    space = Regions(pl.DataFrame({"id": ["ring", "core"], "geometry": shapes}))
    found = tw.map_visits(on([(1.5, 1.5), (0.5, 0.5)], space))
    (path,) = re.findall('fill="#dd5757" d="([^"]*)"', drawing(found, tmp_path))
    for ring, (west, south, east, north) in zip(
        path.split("M")[1:], [(0, 0, 4, 3), (1, 1, 2, 2)], strict=True
    ):
        corners = np.array([step.split() for step in ring.split("l")], float).cumsum(axis=0) / 4
        x, y = found.sheet.window.pixels(np.array([north, south]), np.array([west, east]))
        assert [*corners.min(axis=0), *corners.max(axis=0)] == pytest.approx(
            [x[0], y[0], x[1], y[1]], abs=0.2
        )


def test_a_city_of_cells_stays_light(tmp_path):
    points = np.random.default_rng(0).normal([34, -118.4], 0.1, (100_000, 2))
    trails = on(points, Grid("200m", bounds=(-118.67, 33.70, -118.15, 34.34)))
    assert len(trails.states) > 84_000
    assert tw.map_visits(trails).save(tmp_path / "a.html").stat().st_size < 1_000_000


@given(st.lists(st.floats(1e-300, 1e12), max_size=8), st.booleans())
def test_every_value_has_a_colour_and_the_edges_rise(values, signed):
    values = np.array(values) * (np.resize([1, -1], len(values)) if signed else 1)
    shading = diverging(values, "#0072b2", "#d55e00") if signed else sequential(values)
    assert len(shading.colours) == len(set(shading.colours)) == len(shading.edges) + 1 <= 7
    assert (np.diff(shading.edges) > 0).all()
    if signed:
        assert shading.classes(np.zeros(1))[0] == len(shading.edges) / 2
