import json
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
import shapely

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import InputError
from trailwise.geo import Grid, Hexagons, Places, Regions
from trailwise.geo.distances import haversine

# One kilometre apart, from south to north.
SITES = {"site": list("abcd"), "lat": [50.0, 50.009, 50.018, 50.027], "lon": [8.0] * 4}
PLACES = Places(SITES, "200m")
AT = dict(zip(SITES["site"], SITES["lat"], strict=True)) | {"x": 50.0045, "?": None, "0": 0.0}


def walk(sites, seconds=None, **columns):
    times = 1_700_000_000 + np.array(range(0, 600 * len(sites), 600) if seconds is None else seconds)
    lat = [AT[site] for site in sites]
    return {
        "user_id": ["u"] * len(lat),
        "lat": lat,
        "lon": [8.0] * len(lat),
        "timestamp": times.tolist(),
        **columns,
    }


def moves(trails):
    return " ".join(a + b for a, b in trails.transitions["source", "target"].rows())


def through(points, space=None, **options):
    lat, lon = zip(*points, strict=True)
    return tw.Trails.from_points({"lat": lat, "lon": lon}, space, user=None, time=None, **options)


def step_lengths(trails):
    ends = trails.collect({name: name for name in ("source_lat", "source_lon", "target_lat", "target_lon")})
    return haversine(*ends[:, 2:6])


def gpx(*segments):
    def point(site, time):
        stamp = f"<time>2024-05-01T10:00:{time:02}Z</time>" if time else ""
        return f'<trkpt lat="{AT[site]}" lon="8">{stamp}</trkpt>'

    body = "".join(f"<trkseg>{''.join(point(*each) for each in segment)}</trkseg>" for segment in segments)
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="1" lon="1"/><trk>{body}</trk></gpx>'


def test_points_on_both_sides_of_the_date_line_are_neighbours():
    trails = through([(0, 179.999), (0, -179.999)], Grid("2m"))
    assert len(trails.states) == 18
    assert step_lengths(trails) == pytest.approx([222.4], abs=2.1)
    weight = b.near(sigma="222m").bind(trails).at(*trails.counts().nonzero())
    assert weight == pytest.approx([np.exp(-0.5)], abs=0.01)


def test_a_latitude_of_144_suggests_swapped_columns():
    with pytest.raises(InputError, match=r"row 2 has the latitude 144.9 .* swapped"):
        through([(-37.8, 144.9), (144.9, -37.8)]).counts()


def test_swapped_columns_within_range_are_noticed_too():
    with pytest.raises(InputError, match="Are latitude and longitude swapped"):
        through([(8, 50), (8, 50.009)], PLACES).counts()


@pytest.mark.parametrize("space", [Grid("200m"), Hexagons(9)])
def test_far_points_make_no_huge_grid_and_keep_true_distances(space):
    points = [
        (52.52, 13.4),
        (0, 0),
        (52.52, 13.41),
        (69.65, 18.95),
        (69.65, 19),
        (-33.87, 151.2),
        (-33.87, 151.22),
    ]
    trails = through(points, space)
    assert len(trails.states) <= 9 * len(points)
    lat, lon = np.array(points).T
    assert step_lengths(trails) == pytest.approx(haversine(lat[:-1], lon[:-1], lat[1:], lon[1:]), abs=400)


def test_a_border_point_has_one_state_and_one_in_no_polygon_breaks_the_trail():
    boxes = shapely.to_wkb([shapely.box(k, 0, k + 1, 1) for k in range(3)]).tolist()
    space = Regions(pl.DataFrame({"id": list("abc"), "geometry": boxes}))
    trails = through([(0.5, 2.5), (0.5, 1), (0.5, 1.5), (5, 5), (0.5, 2.5), (1, 2)], space)
    assert moves(trails) == "ca ab cb"
    assert trails.summary.left_out == {"outside": 1}
    assert "1 row outside the space" in repr(trails)


def test_gpx_keeps_its_order_without_times_and_with_repeated_ones(tmp_path):
    untimed, repeated = [("c", 0), ("a", 0), ("b", 0)], [("b", 5), ("a", 5), ("c", 5)]
    (path := tmp_path / "a.gpx").write_text(
        gpx([], untimed, [], repeated, [("d", 0), ("a", 7), ("c", 0), ("b", 9)])
    )
    for cleaning in ({}, {"max_speed": "3km/s", "max_gap": "1min"}):
        trails = tw.Trails.from_points(path, PLACES, **cleaning)
        assert moves(trails) == "ca ab ba ac da ac cb"
        assert trails.transitions["time"].dt.second().to_list() == [None, None, 5, 5, 7, 7, 7]
    assert moves(tw.Trails.from_points(path, PLACES, max_speed="50km/h")) == "ca ab da ac cb"


def test_hour_and_weekday_are_those_of_the_time_zone():
    points = walk("ab") | {"timestamp": ["2024-01-07T23:30:00Z", "2024-01-07T23:40:00Z"]}
    for zone, expected in (("UTC", (23, 7)), ("Asia/Tokyo", (8, 1))):
        trails = tw.Trails.from_points(points, PLACES, time_zone=zone)
        assert trails.collect({"h": "hour", "d": "weekday"})["h", "d"].row(0) == expected
        assert (
            tw.campaign(points, time_zone=zone).activity.filter(points=2)["hour", "weekday"].row(0)
            == expected
        )


def test_points_count_as_the_events_of_their_cells():
    rng, n = np.random.default_rng(0), 3000
    points = pl.DataFrame(
        {"user_id": rng.integers(0, 30, n), "timestamp": rng.permutation(n), "kind": rng.integers(0, 3, n)}
    ).with_columns(lat=rng.normal(48, 0.004, n), lon=rng.normal(11, 0.004, n))
    codes, states = Grid().locate(points["lat"].to_numpy(), points["lon"].to_numpy())
    events = points.drop("lat", "lon").with_columns(event=states["state"].gather(codes))
    twin = tw.Trails.from_events(events, max_gap=50, states=states, self_transitions=False)
    for cleaning in ({}, {"max_jump": "100km"}):
        trails = tw.Trails.from_points(points, max_gap=50, **cleaning)
        assert trails.transitions.equals(twin.transitions)
        assert trails.states.equals(states)
        assert trails.summary == twin.summary


def test_a_row_without_coordinates_breaks_the_trail():
    trails = tw.Trails.from_points(walk("ab?cd"), PLACES)
    assert (moves(trails), trails.summary.left_out) == ("ab cd", {"no coordinates": 1})


def test_inaccurate_fixes_are_dropped_and_the_trail_goes_on():
    points = walk("adbddc", accuracy=[10, 10.5, 3, None, -1, 0])
    trails = tw.Trails.from_points(points, PLACES, max_accuracy="10m")
    assert (moves(trails), trails.summary.left_out) == ("ab bc", {"inaccurate": 3})


@pytest.mark.parametrize(
    ("sites", "seconds", "limit", "expected", "left_out"),
    [
        ("abdc", None, {"max_jump": "1.5km"}, "ab dc", {"jump": 1}),
        ("ab0c", None, {"max_jump": "1.5km"}, "ab bc", {"spike": 1}),
        ("abcd", [0, 600, 630, 1200], {"max_speed": "50km/h"}, "ab cd", {"speed": 1}),
        ("dcba", [1200, 630, 600, 0], {"max_speed": "50km/h"}, "ab cd", {"speed": 1}),
    ],
)
def test_wild_steps_cut_and_lone_wild_fixes_go(sites, seconds, limit, expected, left_out):
    trails = tw.Trails.from_points(walk(sites, seconds), PLACES, **limit)
    assert (moves(trails), trails.summary.left_out) == (expected, left_out)


def test_trails_run_from_stop_to_stop():
    points = walk("aaaxb?ccc0cxddd")
    trails = tw.Trails.from_points(points, PLACES, min_stay="20min", max_gap="25min", max_jump="5km")
    assert moves(trails) == "ac cd"
    assert trails.transitions["time"][1] == datetime.fromtimestamp(points["timestamp"][6], UTC)
    assert trails.summary.left_out == {"no coordinates": 1, "spike": 1, "on the way": 3}
    paused = walk("aabbccdd", [0, 60, 120, 180, 9000, 9060, 9120, 9180])
    assert moves(tw.Trails.from_points(paused, PLACES, min_stay="1min", max_gap="1h")) == "ab cd"


def test_listed_states_keep_their_columns_and_gain_places():
    listed = {"site": ["c", "a", "b"], "views": [3, 1, 2]}
    trails = tw.Trails.from_points(walk("abdca"), PLACES, states=listed, unknown_states="drop")
    assert moves(trails) == "ab ca"
    assert trails.states["site", "views", "lat"].rows() == [("c", 3, 50.018), ("a", 1, 50), ("b", 2, 50.009)]
    cells = tw.Trails.from_points(walk("abcd")).states
    assert tw.Trails.from_points(walk("ab"), states=cells).states.equals(cells)


def test_projected_coordinates_are_read():
    trails = through([(4_636_000, 447_000), (4_637_000, 447_000)], Grid("5m"), crs="EPSG:32616")
    assert step_lengths(trails) == pytest.approx([1000], abs=8)
    assert trails.states["lon"].median() == pytest.approx(-87.639, abs=0.002)


def test_decimal_commas_are_read(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "Walk\n\nUser_ID;Lat;Lon;timestamp\nu;50,009;8;1\n\nu;50,018;8;2\n"
    )
    assert moves(tw.Trails.from_points(path, PLACES)) == "bc"


def test_each_file_of_a_pattern_is_a_user(tmp_path):
    for folder, sites in (("ann", "ab"), ("bo", "cd")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "walk.gpx").write_text(gpx([(site, 1) for site in sites]))
    trails = tw.Trails.from_points(tmp_path / "*" / "*.gpx", PLACES)
    assert trails.transitions["user", "source"].rows() == [("ann/walk.gpx", "a"), ("bo/walk.gpx", "c")]


@pytest.mark.parametrize("name", ["a.geojson", "a.json"])
def test_geojson_points_and_lines_are_read(name, tmp_path):
    def trails(*features):
        features = [{"type": "Feature", "geometry": shape, "properties": own} for shape, own in features]
        (tmp_path / name).write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        return tw.Trails.from_points(tmp_path / name, PLACES)

    def point(site, time):
        return site and {"type": "Point", "coordinates": [8, AT[site], 90]}, {
            "user_id": "007",
            "timestamp": time,
        }

    found = trails(point("b", 2), point("a", 1), point(None, 3), point("c", 4))
    assert (moves(found), found.transitions["user"][0]) == ("ab", "007")
    lines = {
        "type": "MultiLineString",
        "coordinates": [[[8, AT[site]] for site in line] for line in ("cba", "dc")],
    }
    assert moves(trails((lines, None))) == "cb ba dc"
    times = {"coordTimes": ["2024-05-01T10:00:00Z", "2024-05-01T11:00:00Z"]}
    found = trails(({"type": "LineString", "coordinates": lines["coordinates"][1]}, times))
    assert found.collect({"d": "duration"})["d"].to_list() == [3600]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gpx", "<gpx><trk>", "not GPX"),
        ("a.gpx", "<gpx/>", "no points"),
        ("a.gpx", '<gpx><rte><rtept lat="north" lon="1"/></rte></gpx>', "point 1: 'lat' is 'north'"),
        ("a.geojson", '{"type": "Feat', "not JSON"),
        ("a.geojson", "[1, 2]", "not GeoJSON"),
        ("a.geojson", '{"type": "Polygon", "coordinates": []}', "use tw.geo.Regions"),
        ("a.csv", "user_id,timestamp,y,x\n", "Pass lat='y'"),
        ("a.csv", "user_id,timestamp,lat,lon\n", "no data"),
        ("a.csv", "user_id,timestamp,lat,lon\nu,1,4636000,447000\n", "line 2 .* crs="),
    ],
)
def test_bad_files_are_explained(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        tw.Trails.from_points(tmp_path / name).counts()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": "200m"}, "such as tw.geo.Grid"),
        ({"max_speed": 50}, "with its unit"),
        ({"max_speed": "5km/h", "time": None}, "max_speed needs times"),
        ({"stay_radius": "50m"}, "needs min_stay"),
        ({"min_stay": "1h"}, "there are no stops"),
        ({"max_accuracy": "5m"}, "no column 'accuracy'"),
        ({"states": ["nowhere"]}, "has no such state"),
        ({"crs": "mine"}, "must name a projection"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        tw.Trails.from_points(walk("abc"), **options).counts()


def test_trips_by_coordinates_and_by_ids_join_the_same_space():
    starts, ends = ([AT[site] for site in sites] for sites in ("abx?a", "bbacb"))
    table = {"y1": starts, "x1": [8] * 5, "y2": ends, "x2": [8] * 5, "count": [3, 1, 5, 7, 1]}
    trails = tw.Trails.from_transitions(table, ("y1", "x1"), ("y2", "x2"), space=PLACES)
    assert trails.summary.left_out == {"outside": 5, "no coordinates": 7}
    assert trails.columns == ["source", "target", "count"]
    by_id = tw.Trails.from_transitions({"source": "ab", "target": "bb", "count": [4, 1]}, space=PLACES)
    assert (by_id.counts() != trails.counts()).nnz == 0
    assert by_id.states.equals(trails.states)
    on_cells = tw.Trails.from_transitions(table, ("y1", "x1"), ("y2", "x2"), space=Hexagons(9))
    assert tw.Trails.from_transitions(on_cells.transitions, space=Hexagons(9)).states.equals(on_cells.states)
    with pytest.raises(InputError, match="need a space"):
        tw.Trails.from_transitions(table, ("y1", "x1"), ("y2", "x2"))
    with pytest.raises(InputError, match=r"'e' is not in Places"):
        tw.Trails.from_transitions({"source": "a", "target": "e"}, space=PLACES).counts()


def test_places_can_be_waypoints_or_features(tmp_path):
    (tmp_path / "a.gpx").write_text('<gpx><wpt lat="50" lon="8"><ele>1</ele><name>a</name></wpt></gpx>')
    feature = {
        "type": "Feature",
        "properties": {"name": "a"},
        "geometry": {"type": "Point", "coordinates": [8, 50]},
    }
    (tmp_path / "a.geojson").write_text(json.dumps(feature))
    for name in ("a.gpx", "a.geojson"):
        assert Places(tmp_path / name).states[:, :3].rows() == [("a", 50, 8)]


def test_trails_of_points_take_ends_and_a_search():
    trails = tw.Trails.from_points(walk("abcd"), Grid("500m"))
    assert trails.with_ends().states["lat"].null_count() == 2
    assert tw.map_visits(trails.with_ends()).table["visits"].to_list() == [1] * 4
    walks = pl.concat(pl.DataFrame(walk("abcd")).with_columns(user_id=k, odd=k % 2) for k in range(20))
    assert "odd" in tw.subgroups(tw.Trails.from_points(walks)).attributes


@pytest.mark.parametrize(
    ("options", "expected", "left_out"),
    [
        ({}, "ab bc", {"outside": 3}),
        ({"max_gap": "90s"}, "ab", {"outside": 3, "gap": 1}),
        ({"outside": "break"}, "", None),
    ],
)
def test_a_trail_goes_on_between_places(options, expected, left_out):
    sites = Places({"id": list("abc"), "lat": [0, 0, 0], "lon": [0, 1, 2]})
    table = {"user_id": [1] * 6, "timestamp": [0, 60, 120, 180, 240, 600], "Latitude": [0] * 6}
    trails = tw.Trails.from_points(table | {"lng": [0, 0.3, 0.6, 1, 1.5, 2]}, sites, **options)
    if not expected:
        with pytest.raises(InputError, match="3 rows outside"):
            trails.counts()
        return
    assert (moves(trails), trails.summary.left_out) == (expected, left_out)
    assert trails.with_ends().summary.trails == 1 + ("gap" in left_out)
