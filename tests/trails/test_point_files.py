"""Files of points and of polygons, as devices and programs save them."""

import json
import shutil

import numpy as np
import pyogrio
import pytest
import shapely

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import InputError
from trailwise.geo import Places, Regions

TRACK = '<trk><trkseg><trkpt lat="50" lon="8"/><trkpt lat="50.01" lon="8"/></trkseg></trk>'
WAYPOINTS = '<wpt lat="50" lon="8"><name>a</name></wpt><wpt lat="50.01" lon="8"><name>b</name></wpt>'
LINE = {"type": "LineString", "coordinates": [[8, 50], [8, 50.01], [8, 50.02]]}
SQUARES = [shapely.box(x, 0, x + 1, 1) for x in range(3)]


def gpx(path, body, before=""):
    path.write_text(f'{before}<?xml version="1.0"?><gpx>{body}</gpx>')
    return path


def geojson(path, *features, **more):
    features = [{"type": "Feature", "properties": {}, **each} for each in features]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features, **more}))
    return path


def test_blanks_before_the_declaration_and_empty_tracks_are_passed_over(tmp_path):
    gpx(tmp_path / "1.gpx", "<trk/>")
    gpx(tmp_path / "2.gpx", TRACK, before="\n   ")
    assert tw.Trails.from_points(tmp_path / "*.gpx").transitions["user"].to_list() == ["2.gpx"]
    with pytest.raises(InputError, match=r"is a folder.*\*\.gpx"):
        tw.Trails.from_points(tmp_path)


def test_waypoints_among_tracks_do_not_join_their_segments(tmp_path):
    gpx(tmp_path / "track.gpx", TRACK * 2)
    gpx(tmp_path / "waypoints.gpx", WAYPOINTS)
    with pytest.raises(InputError, match=r"waypoints\.gpx has single points"):
        tw.Trails.from_points(tmp_path / "*.gpx")


@pytest.mark.parametrize("limit", [{"max_gap": "1h"}, {"max_speed": "5km/h"}, {"min_stay": "1min"}])
def test_a_limit_that_needs_times_is_not_ignored_without_them(limit, tmp_path):
    with pytest.raises(InputError, match=f"{next(iter(limit))} needs times, and no point"):
        tw.Trails.from_points(gpx(tmp_path / "a.gpx", TRACK), **limit).counts()


@pytest.mark.parametrize("key", ["coordTimes", "times", "timestamps"])
def test_a_lines_times_cut_it(key, tmp_path):
    own = {key: [1_700_000_000, 1_700_000_060, 1_700_009_000], "coordinateProperties": None}
    path = geojson(tmp_path / "a.geojson", {"geometry": LINE, "properties": own})
    assert tw.Trails.from_points(path, max_gap="1h").summary.transitions == 1


def test_geojson_in_a_projection_that_it_names_is_read(tmp_path):
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    points = [[500_000, 0], [500_000, 1000]]
    features = [{"id": y, "geometry": {"type": "Point", "coordinates": [x, y]}} for x, y in points]
    places = Places(geojson(tmp_path / "places.geojson", *features, crs=crs))
    assert places.states["lat", "lon"].to_numpy() == pytest.approx(
        np.array([[0, 9], [0.009047, 9]]), abs=1e-6
    )
    same = Places({"id": [0, 1000], "y": [0, 1000], "x": [500_000] * 2}, lat="y", lon="x", crs=32632)
    assert same.states["geometry"].equals(places.states["geometry"])
    path = geojson(tmp_path / "1.geojson", {"geometry": LINE | {"coordinates": points}}, crs=crs)
    assert tw.Trails.from_points(path, places).transitions["source", "target"].rows() == [("0", "1000")]
    geojson(tmp_path / "2.geojson", {"geometry": LINE})
    with pytest.raises(InputError, match="different projections"):
        tw.Trails.from_points(tmp_path / "?.geojson")


def test_a_file_for_each_trip_needs_no_column_that_says_so(tmp_path):
    for name, start in (("ann", 1), ("bo", 2)):
        (tmp_path / f"{name}.csv").write_text(f"Trip\nlat,lon,timestamp\n50,8,{start}\n\n51,8,{start + 2}\n")
    trails = tw.Trails.from_points(tmp_path / "*.csv", user="file")
    assert trails.transitions["user"].to_list() == ["ann.csv", "bo.csv"]
    assert not trails.summary.left_out
    tw.read(tmp_path / "bo.csv").write_parquet(tmp_path / "bo.parquet")
    assert tw.Trails.from_points(tmp_path / "bo.parquet", user="file").transitions["user"][0] == "bo.parquet"
    (tmp_path / "own.txt").write_text("file,lat,lon,timestamp\nx,50,8,1\nx,51,8,2\n")
    assert tw.Trails.from_points(tmp_path / "own.txt", user="file").transitions["user"].to_list() == ["x"]


def test_the_points_of_a_track_are_not_taken_for_places(tmp_path):
    path = gpx(tmp_path / "a.gpx", WAYPOINTS + TRACK)
    trails = tw.Trails.from_points(path, Places(gpx(tmp_path / "b.gpx", WAYPOINTS)))
    assert trails.transitions["source", "target"].rows() == [("a", "b")]
    for use in (Places, lambda table: b.attraction(table).bind(trails)):
        with pytest.raises(InputError, match="places are single points"):
            use(path)


def test_a_coordinate_is_never_a_places_id():
    table = {"lat": [50, 51], "lon": [8, 8]}
    assert Places(table | {"stop": [7, 9]}).states.to_series().to_list() == ["7", "9"]
    with pytest.raises(InputError, match="'stop', must hold each id once"):
        Places(table | {"stop": [7, 7]})
    with pytest.raises(InputError, match="only coordinates"):
        Places(table)


@pytest.mark.parametrize(
    ("ids", "default", "named"),
    [
        ([17, 4, 30], ["4", "17", "30"], ["4", "17", "30"]),
        ([5, 5, 6], ["a", "b", "c"], ["5", "6"]),
        ([1, 2, 3], ["a", "b", "c"], ["1", "2", "3"]),
        (["0", "1", "2"], ["a", "b", "c"], ["0", "1", "2"]),
    ],
)
def test_features_own_ids_count_but_row_numbers_only_when_named(ids, default, named, tmp_path):
    features = (
        {"id": each, "geometry": square.__geo_interface__, "properties": {"name": name}}
        for each, square, name in zip(ids, SQUARES, "abc", strict=True)
    )
    path = geojson(tmp_path / "a.geojson", *features)
    assert Regions(path).states.to_series().to_list() == default
    assert Regions(path, id="id").states.to_series().to_list() == named


def polygons(path, **options):
    columns = [np.array([17, 24, 30]), np.array([500, 600, 700])]
    shapes = shapely.to_wkb(SQUARES)
    pyogrio.raw.write(
        path, shapes, columns, ["zone", "people"], geometry_type="Polygon", crs="EPSG:4326", **options
    )
    return path


def test_a_geopackages_key_is_a_column(tmp_path):
    path = polygons(tmp_path / "a.gpkg", layer_options={"FID": "zone"})
    assert Regions(path).states["zone", "people"].rows() == [("17", 500), ("24", 600), ("30", 700)]
    with pytest.raises(InputError, match=r"no table.*Regions"):
        tw.Trails.from_points(path)


def test_a_zipped_shapefile_is_read(tmp_path):
    (tmp_path / "zones").mkdir()
    path = polygons(tmp_path / "zones" / "zones.shp")
    packed = shutil.make_archive(tmp_path / "download", "zip", tmp_path, "zones")
    assert Regions(packed).states.equals(Regions(path).states)
