"""The beliefs about places, where the shared laws do not reach: ties, seams, real maps and mistakes."""

import gzip

import h3
import numpy as np
import polars as pl
import pytest
import shapely
from belief_states import trails_over
from osm_files import osm_text

import trailwise as tw
from trailwise import beliefs as b
from trailwise.beliefs.shapes import falling, rings
from trailwise.errors import TrailwiseError
from trailwise.geo.distances import EARTH_RADIUS, haversine, unit_vectors
from trailwise.geo.osm import read_roads

CROSS = {"lat": [0, 0, 0, 0.01, 0], "lon": [0, 0.01, -0.01, 0, 0.05], "mass": [2, 1, 3, 0, 4]}
TOWN = trails_over(lat=[48.0, 48.001], lon=[11.0, 11.0], mass=[1, -1])


def over(space):
    return tw.Trails.from_sequences([space.states.to_series()[:2]], states=space.states)


def squares(*boxes):
    return trails_over(geometry=[shapely.box(*box).wkb for box in boxes])


@pytest.mark.parametrize(
    ("belief", "row"),
    [
        (b.rank(), [0, 11 / 18, 11 / 18, 11 / 18, 1 / 4]),
        (b.radiation("mass"), [0, 2 / 12, 6 / 12, 0, 8 / 60]),
        (b.opportunities("mass", np.log(2)), [0, 15 / 64, 45 / 64, 0, 15 / 256]),
    ],
)
def test_equally_distant_states_share_their_weight(belief, row):
    trails = trails_over(**CROSS)
    np.testing.assert_allclose(belief.to_dense(trails)[0], row)
    b.check(belief, trails)
    b.check(belief * b.target("mass + 1"), trails)


def test_a_grid_is_ranked_alike_to_the_east_and_the_west():
    trails = over(tw.geo.Grid("200m", bounds=(13.40, 52.52, 13.43, 52.5201)))
    middle = len(trails.states) // 2
    row = b.rank().to_dense(trails)[middle]
    np.testing.assert_allclose(row[middle + 1 : middle + 4], row[middle - 1 : middle - 4 : -1])


def test_distances_cross_the_date_line():
    trails = trails_over(lat=[0, 0, 0], lon=[179.999, -179.999, 179.99])
    assert 1 / b.decay(power=1).to_dense(trails)[0, 1] == pytest.approx(222.39, abs=0.01)
    assert b.rank().to_dense(trails)[0].tolist() == [0, 1, 0.5]
    assert b.centre(sigma="1km").to_dense(trails).min() > 0.75
    pull = b.attraction({"lat": [0], "lon": [180]}, "200m").to_dense(trails)[0]
    assert pull[0] == pytest.approx(pull[1]) == pytest.approx(np.exp(-0.5 * (111.195 / 200) ** 2))


def test_a_far_state_keeps_its_direction_without_a_cutoff():
    trails = trails_over(False, lat=[48, 49, 49.1], lon=[11, 11, 11])
    assert b.centre([48, 11], "100m", cutoff=0).normalized().to_dense(trails)[0].tolist() == [0, 1, 0]


def test_states_in_one_spot_are_a_floor_apart():
    trails = trails_over(lat=[1, 1], lon=[2, 2])
    np.testing.assert_allclose(b.decay(floor="10m").to_dense(trails), [[0, 0.01], [0.01, 0]])


@pytest.mark.parametrize("west", [13.4, 179.995])
def test_a_cell_has_eight_neighbours_or_four(west):
    trails = over(tw.geo.Grid("200m", bounds=(west, 0.001, (west + 180.01) % 360 - 180, 0.008)))
    lat, lon = (trails.states[name].to_numpy() for name in ("lat", "lon"))
    apart = haversine(lat[:, None], lon[:, None], lat, lon)
    b.check(b.adjacent(), trails, (apart > 1) & (apart < 300))
    b.check(b.adjacent(corners=False), trails, (apart > 1) & (apart < 220))


def test_a_hexagon_has_the_neighbours_that_h3_knows():
    trails = over(tw.geo.Hexagons(9, bounds=(13.40, 52.52, 13.42, 52.53)))
    ids = trails.states.to_series()
    expected = [[h3.are_neighbor_cells(i, j) for j in ids] for i in ids]
    b.check(b.adjacent(), trails, expected)
    b.check(b.adjacent(corners=False), trails, expected)


def test_borders_meet_without_common_vertices_and_despite_rounding():
    trails = squares((0, 0, 2, 1), (0.5, 1 + 1e-9, 1, 2), (2, 1, 3, 2), (0, -1, 1, -0.001))
    assert b.adjacent().to_dense(trails)[0].tolist() == [0, 1, 1, 0]
    assert b.adjacent(corners=False).to_dense(trails)[0].tolist() == [0, 1, 0, 0]


def test_a_way_is_broken_where_the_file_lacks_a_node(tmp_path):
    path, trails = tmp_path / "map.osm.gz", squares((0, 0, 1, 1), (1, 0, 2, 1), (2, 0, 3, 1))
    points = [(0.2, 0.5), (0.4, 0.5), (1.5, 0.5), None, (2.5, 0.5)]
    path.write_bytes(gzip.compress(osm_text([("A", "primary", points)]).encode()))
    assert b.roads(path).to_dense(trails).tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    path.write_bytes(gzip.compress(osm_text([("A", "primary", [(1.5, 0.5), (2.5, 0.5)])]).encode()))
    assert b.roads(path).to_dense(trails).tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(("name", "roads"), [("tempe/asu.osm.gz", 40), ("helsinki/Helsinki.osm.pbf", 100)])
def test_real_maps_are_read(shared, name, roads):
    # Two of Helsinki's 102 names have only one node in the file.
    assert len(read_roads(shared / "data/roads" / name).names) == roads


def test_real_roads_agree_with_a_cell_by_cell_count(shared):
    path = shared / "data/roads/helsinki/Helsinki.osm.pbf"
    trails, roads = over(tw.geo.Grid("200m", bounds=(24.935, 60.165, 24.955, 60.175))), read_roads(path)
    cells = tw.geo.geometries(trails.states)
    inside = [set(roads.line_road[shapely.intersects(cell, roads.lines)]) for cell in cells]
    weight = [2 if kind == "residential" else 1 for kind in roads.types]
    expected = [
        [i.touches(j) * sum(weight[road] for road in x & y) for j, y in zip(cells, inside, strict=True)]
        for i, x in zip(cells, inside, strict=True)
    ]
    assert np.max(expected) > 3
    b.check(b.roads(path, {"residential": 2}), trails, expected)


def test_points_of_interest_come_from_a_file_as_people_save_it(tmp_path):
    path = tmp_path / "sights.csv"
    path.write_text("Sights of the town\n\nName; LAT ;Lon;Views\nGate;48,0;11,0;7\n\n")
    assert b.attraction(path, "1m", "views").to_dense(TOWN)[0].tolist() == [7, 0]
    assert b.attraction(path) == b.attraction(path)
    path.write_text("lat,lon,views\n48.001,11,3\n")
    assert b.attraction(path, "1m", "views").to_dense(TOWN)[0].tolist() == [0, 3]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b.centre([144.9, -37.8]), "latitude of at is 144.9.*come first"),
        (lambda: b.centre([11, 48]), r"km from the centre.*\[latitude, longitude\]"),
        (lambda: b.centre("48, 11"), "a latitude and a longitude"),
        (lambda: b.attraction({"lat": [144.9], "lon": [-37.8]}), "swapped"),
        (lambda: b.attraction({"lat": [11], "lon": [48]}), "no point of interest is within 100 km"),
        (lambda: b.attraction({"y": [11], "x": [48]}), "poi_lat="),
        (lambda: b.attraction({"lat": [48], "lon": [11], "v": [-1]}, weight="v"), "'v' is -1"),
        (lambda: b.attraction({"lat": [48], "lon": [11], "v": [None]}, weight="v"), "'v' is empty"),
        (lambda: b.attraction(pl.DataFrame(schema={"lat": float, "lon": float})), "no points of interest"),
        (lambda: b.attraction("sights.csv", log=True), "weight='views'"),
        (lambda: b.decay(power=-2), "power is -2"),
        (lambda: b.decay(scale="far"), "scale is 'far'"),
        (lambda: b.gravity("mass"), "state 's1' is -1"),
        (lambda: b.radiation("mass"), "state 's1' is -1"),
        (lambda: b.opportunities("mass", 0), "rate is 0"),
        (lambda: b.adjacent(), "no outlines.*Grid"),
        (lambda: b.roads("map.osm", [2]), "a number for each road type"),
        (lambda: b.roads("map.osm", {"footway": -1}), "weight of 'footway' is -1"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(TrailwiseError, match=message):
        make().bind(TOWN)


ONE_ROAD = osm_text([("A", "primary", [(5, 5), (6, 6)])])


@pytest.mark.parametrize(
    ("name", "text", "weights", "message"),
    [
        ("map.osm", ONE_ROAD, {"primery": 2}, "Did you mean 'primary'"),
        ("map.osm", ONE_ROAD, None, "no road runs through any state"),
        ("map.osm", ONE_ROAD[:-30], None, "cannot be read as an OpenStreetMap file"),
        ("map.osm", ONE_ROAD.replace('lon="5"', 'lon="x"'), None, "cannot be read as an OpenStreetMap file"),
        ("map.csv", "a,b", None, "cannot be read as an OpenStreetMap file"),
        ("map.osm.pbf", ONE_ROAD, None, "cannot be read as an OpenStreetMap file"),
        ("map.osm", osm_text([(None, "primary", [(0, 0), (1, 1)])]), None, "no named roads"),
        ("map.osm", None, None, "map.osm"),
    ],
)
def test_a_wrong_map_is_named(tmp_path, name, text, weights, message):
    if text:
        (tmp_path / name).write_text(text)
    with pytest.raises(TrailwiseError, match=message):
        b.roads(tmp_path / name, weights).bind(squares((0, 0, 1, 1), (1, 0, 2, 1)))


def test_the_neighbours_of_a_real_county_are_found(shared):
    trails = over(tw.geo.Regions(shared / "data/new-york/NY_counties_2011.geojson", id="tile_id"))
    ids = trails.states.to_series()
    albany = b.adjacent().to_dense(trails)[ids.index_of("36001")]
    # Columbia, Greene, Rensselaer, Saratoga, Schenectady and Schoharie.
    assert sorted(ids.filter(albany > 0)) == ["36021", "36039", "36083", "36091", "36093", "36095"]


@pytest.mark.parametrize("names", [("poiLat", "poiLon"), ("Latitude", "Longitude"), ("lat", "lng")])
def test_the_one_pair_of_coordinate_columns_is_found(names):
    usual = {"lat": [48.0, 48.001], "lon": [11.0, 11.002]}
    named = dict(zip(names, usual.values(), strict=True))
    expected = (b.near() * b.attraction(usual)).to_dense(trails_over(**usual))
    b.check(b.near() * b.attraction(named), trails_over(**named), expected)
    places = tw.geo.Places({**named, "name": ["a", "b"]})
    assert places.states["name", "lat", "lon"].rows() == [("a", 48.0, 11.0), ("b", 48.001, 11.002)]
    assert repr(places) == "Places(<table>, radius='100m')"


def test_two_pairs_of_coordinate_columns_need_a_choice():
    two = trails_over(door_lat=[1, 2], door_lon=[1, 2], gate_lat=[3, 3], gate_lon=[4, 4])
    with pytest.raises(TrailwiseError, match="Pass lat='door_lat', lon='door_lon'"):
        b.near().bind(two)
    b.check(b.near(lat="gate_lat", lon="gate_lon"), two, np.ones((2, 2)))


@pytest.mark.parametrize("tree_cost", [0, 900], ids=["tree", "sort"])
@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_radiation_among_many_states_agrees_with_counting_them(jitter, tree_cost, monkeypatch):
    """On the equator, a lattice has many ties."""
    monkeypatch.setattr(rings, "TREE_COST", tree_cost)
    random = np.random.default_rng(1)
    lat, lon = np.array(np.divmod(np.arange(900), 30)) * 0.001 + jitter * random.normal(size=(2, 900))
    mass = random.integers(1, 50, 900)
    points = unit_vectors(lat, lon)
    weights = b.radiation("mass").bind(trails_over(lat=lat, lon=lon, mass=mass))
    for i, count in ((0, 1), (435, 5), (77, 899)):
        others = np.delete(np.arange(900), i)
        apart = np.rint(np.linalg.norm(points - points[i], axis=1) * (EARTH_RADIUS * 1000))
        targets = random.choice(others, count, replace=False)
        s, ring = (each(apart[others], apart[targets, None]) @ mass[others] for each in (np.less, np.equal))
        expected = mass[i] * mass[targets] / ((mass[i] + s) * (mass[i] + s + ring))
        np.testing.assert_allclose(weights.at(np.full(count, i), targets), expected, rtol=1e-12)


def test_a_row_too_faint_for_the_tree_is_summed_pair_by_pair(monkeypatch):
    monkeypatch.setattr(falling, "TREE_PAIRS", 0)
    trails = trails_over(False, lat=[48, 48, 0], lon=[11, 11.001, 0])
    phi, filled = (b.decay(scale="100m") ** 2).bind(trails).probabilities([2, 2, 0], [0, 1, 1])
    lead = np.exp(-np.diff(haversine(0, 0, 48, [11, 11.001]))[0] / 50)
    np.testing.assert_allclose(phi, [1 / (1 + lead), lead / (1 + lead), 1], rtol=1e-7)
    assert filled.all()
