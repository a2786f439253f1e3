"""Maps as people get them: shapefiles, GeoPackages, GeoJSON and OpenStreetMap's exports."""

import json
import re
import shutil

import geopandas as gpd
import numpy as np
import pytest
import shapely
from belief_states import trails_over
from osm_files import osm_text

from trailwise import beliefs as b
from trailwise.errors import InputError
from trailwise.geo import Places, Regions
from trailwise.geo.osm import read_roads

SQUARES = gpd.GeoDataFrame(
    {"name": ["west", "east"]}, geometry=[shapely.box(x, 52, x + 1, 53) for x in (12, 13)], crs=4326
)
STOPS = SQUARES.assign(geometry=shapely.points([12.5, 13.5], 52.5), lines=[2, 5]).to_crs(25833)


def test_places_and_points_of_interest_come_from_any_layer_of_points(tmp_path):
    (tmp_path / "stops").mkdir()
    STOPS.to_file(tmp_path / "stops/stops.shp")
    SQUARES.to_file(tmp_path / "both.gpkg", layer="Districts")
    STOPS.to_file(tmp_path / "both.gpkg", layer="Stops")
    zipped = shutil.make_archive(tmp_path / "stops", "zip", tmp_path / "stops")
    trails = trails_over(lat=[52.5, 52.5], lon=[12.5, 13.5])
    for source in (STOPS, tmp_path / "stops/stops.shp", zipped, tmp_path / "both.gpkg"):
        states = Places(source).states
        assert states["name", "lines"].rows() == [("west", 2), ("east", 5)]
        np.testing.assert_allclose(states["lat", "lon"].to_numpy(), [[52.5, 12.5], [52.5, 13.5]])
        b.check(b.attraction(source, weight="lines"), trails, [[2, 5], [2, 5]], tolerance=1e-6)
    assert Regions(tmp_path / "both.gpkg").states["name"].to_list() == ["east", "west"]
    with pytest.raises(InputError, match="feature 1 is no single point"):
        Places(tmp_path / "both.gpkg", layer="districts")


@pytest.mark.parametrize("suffix", [".dbf", ".shx"])
def test_a_shapefile_needs_its_companions(tmp_path, suffix):
    SQUARES.to_file(tmp_path / "areas.shp")
    (tmp_path / f"areas{suffix}").unlink()
    with pytest.raises(InputError, match=f"has no {suffix} file beside it"):
        Regions(tmp_path / "areas.shp")


@pytest.mark.parametrize(
    ("change", "is_damage"),
    [
        ({"type": "feature"}, True),
        (
            {"geometry": {"type": "Polygon", "coordinates": [[[13, 52], [14, "52"], [14, 53], [13, 52]]]}},
            True,
        ),
        ({"geometry": {"type": "Polygon", "coordinates": []}}, False),
        ({"geometry": None}, False),
    ],
)
def test_a_damaged_feature_is_not_passed_over_as_an_empty_one_is(tmp_path, change, is_damage):
    content = json.loads(SQUARES.to_json())
    content["features"][1] |= change
    (path := tmp_path / "areas.geojson").write_text(json.dumps(content))
    if is_damage:
        with pytest.raises(InputError, match="feature 2 is not valid GeoJSON"):
            Regions(path)
    else:
        assert Regions(path, "name").states["name"].to_list() == ["west"]


def test_swapped_coordinates_are_named():
    with pytest.raises(InputError, match="swapped"):
        Regions(SQUARES.assign(geometry=[shapely.box(-38, 144, -37, 145)] * 2))


@pytest.mark.parametrize("name", ["export.osm", "map", "TOWN.OSM"])
def test_overpass_writes_the_ways_before_their_nodes(tmp_path, name):
    text = osm_text([("High St", "primary", [(13, 52), (14, 52)])])
    (way,) = re.findall("(?s)<way.*</way>", text)
    (tmp_path / name).write_text(text.replace(way, "").replace("<node", way + "<node", 1))
    assert read_roads(tmp_path / name).lines[0].wkt == "LINESTRING (13 52, 14 52)"
