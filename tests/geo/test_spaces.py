import json
import subprocess
import sys

import geopandas as gpd
import h3
import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from trailwise.errors import InputError, LimitError
from trailwise.geo import Grid, Hexagons, Places, Regions, geometries
from trailwise.geo.distances import haversine

LATS, LONS = st.floats(-90, 90), st.floats(-180, 180)
SIZES = st.sampled_from([3, 200, 5000, 400_000])


def located(space, *points, **options):
    lat, lon = np.array(points, float).T
    codes, states = space.locate(lat, lon, **options)
    return [states.item(int(code), 0) if code >= 0 else None for code in codes], states


def regions(*shapes, ids=None):
    return Regions(
        pl.DataFrame({"id": ids or range(len(shapes)), "geometry": shapely.to_wkb(shapes).tolist()}), "id"
    )


@given(LATS, LONS, SIZES)
def test_a_point_lies_in_its_cell(lat, lon, size):
    _, states = located(Grid(size), (lat, lon), neighbours=False)
    (cell,) = geometries(states)
    assert min(cell.distance(shapely.Point(lon + turn, lat)) for turn in (0, -360)) < 1e-9
    assert cell.centroid.distance(shapely.Point(states["lon"][0], states["lat"][0])) < 1e-9


@given(st.floats(-85, 85), LONS)
def test_cells_are_square_all_over_the_earth(lat, lon):
    west, south, east, north = geometries(located(Grid("200m"), (lat, lon), neighbours=False)[1])[0].bounds
    middle = (south + north) / 2
    assert haversine(south, west, north, west) == pytest.approx(200)
    assert haversine(middle, west, middle, east) == pytest.approx(200, rel=0.0105)


def test_the_neighbours_are_the_cells_that_touch_even_between_bands():
    # At this size, a band of rows that share their columns is only a few rows high.
    whole = Grid("20km", bounds=(3, 52, 9, 57)).states
    shapes, sizes = geometries(whole), set()
    for state, lat, lon, _ in whole.filter(
        pl.col("lat").is_between(53, 56), pl.col("lon").is_between(5, 7)
    ).rows():
        touching = whole["state"].filter(shapely.intersects(shapes, shapes[whole["state"].index_of(state)]))
        assert located(Grid("20km"), (lat, lon))[1]["state"].to_list() == touching.to_list()
        sizes.add(len(touching))
    assert {8, 9} <= sizes


@pytest.mark.parametrize("make", [lambda **k: Grid("300m", **k), lambda **k: Hexagons(9, **k)])
@pytest.mark.parametrize("bounds", [(13.38, 52.5, 13.42, 52.53), (179.99, -17.01, -179.98, -16.99)])
def test_bounds_make_every_cell_inside_a_state(make, bounds):
    west, south, east, north = bounds
    rng = np.random.default_rng(0)
    lon = (rng.uniform(west, east + 360 * (east < west), 20_000) + 180) % 360 - 180
    points = np.column_stack([rng.uniform(south, north, len(lon)), lon])
    ids, states = located(make(bounds=bounds), *points, (south - 1e-6, west), (np.nan, np.nan))
    assert ids[-2:] == [None, None]
    assert ids[:-2] == located(make(), *points)[0]
    assert 0.9 * len(states) < len(set(ids[:-2])) <= len(states)
    assert np.ptp(shapely.bounds(geometries(states))[:, ::2], axis=1).max() < 0.01


@pytest.mark.parametrize("space", [Grid("200m"), Hexagons(9)])
def test_ids_lead_back_to_their_cells(space):
    (own,), states = located(space, (48.1, 11.5))
    assert space.around(pl.Series([own, "r999999999c1", "r5c999999999", "fffffffffffffff", "x"])).equals(
        states
    )


def test_hexagons_are_those_of_h3():
    (own,), states = located(Hexagons(8), (40.7, -74))
    assert own == h3.latlng_to_cell(40.7, -74, 8)
    assert set(states["state"]) == set(h3.grid_disk(own))
    pentagon = h3.cell_to_latlng(h3.get_pentagons(3)[0])
    states = located(Hexagons(3), pentagon)[1]
    assert len(states) == 6
    assert shapely.contains_xy(geometries(states), states["lon", "lat"].to_numpy()).all()


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Grid(0.002), InputError, "A bare number is metres"),
        (lambda: Grid("big"), InputError, "such as '500m'"),
        (lambda: Grid(bounds=(34, -118, 35, -117)), InputError, "Longitudes come first"),
        (lambda: Grid(bounds=(14, 52, 13, 53)), InputError, "swapped"),
        (lambda: Grid(bounds="Berlin"), InputError, "four numbers"),
        (lambda: Grid().states, InputError, "bounds="),
        (lambda: Grid("1m", bounds=(-180, -90, 180, 90)).states, LimitError, "larger cells"),
        (lambda: Hexagons(15, bounds=(0, 0, 1, 1)).states, LimitError, "larger cells"),
        (lambda: Hexagons(200), InputError, "from 0 to 15"),
        (lambda: Places({"id": [1, 1], "lat": [0, 1], "lon": [0, 1]}), InputError, "a second time"),
        (lambda: Places({"id": [1], "lat": [144.9], "lon": [-37.8]}), InputError, "swapped"),
        (lambda: Places({"id": [1], "y": [1], "x": [1]}), InputError, "Pass lat='y'"),
        (lambda: regions(shapely.Point(0, 0)), InputError, "use tw.geo.Places"),
        (lambda: regions(shapely.box(9e5, 1e5, 1e6, 2e5)), InputError, "crs="),
    ],
)
def test_mistakes_name_their_remedy(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_places_take_the_nearest_within_the_radius():
    rng = np.random.default_rng(1)
    sites, points = (rng.normal([-17, 180], 0.01, (n, 2)) for n in (40, 500))
    table = {"id": range(41), "lat": [*sites[:, 0], sites[3, 0]], "lon": [*sites[:, 1], sites[3, 1]]}
    far = haversine(points[:, :1], points[:, 1:], sites[:, 0], sites[:, 1])
    expected = [str(row.argmin()) if row.min() <= 300 else None for row in far]
    assert located(Places(table, "300m"), *points)[0] == expected
    assert None in expected
    assert "3" in expected


@pytest.mark.parametrize("seed", range(4))
def test_regions_agree_with_testing_every_polygon(seed):
    rng = np.random.default_rng(seed)
    discs = shapely.buffer(
        shapely.points(rng.uniform(0, 10, (60, 2))), rng.lognormal(-0.7, 0.8, 60), quad_segs=3
    )
    shapes = [a.symmetric_difference(b) for a, b in discs.reshape(-1, 2)]
    points = np.vstack([rng.uniform(-1, 11, (3000, 2)), shapely.get_coordinates(shapes), [[170, -80]]])
    inside = np.array([shapely.intersects_xy(shape, points) for shape in shapes])
    codes, _ = regions(*shapes).locate(points[:, 1], points[:, 0])
    assert codes.tolist() == np.where(inside.any(axis=0), inside.argmax(axis=0), -1).tolist()


def test_a_region_on_the_date_line_has_its_centre_there():
    cut = regions(shapely.box(178, -1, 180, 1), shapely.box(-180, -1, -178, 1), ids=["fiji", "fiji"])
    for space in (cut, regions(shapely.box(178, -1, 182, 1), ids=["fiji"])):
        ids, states = located(space, (0, 179), (0, -179), (0, 181), (0, 0))
        assert ids == ["fiji", "fiji", "fiji", None]
        assert haversine(states["lat"][0], states["lon"][0], 0, 180) < 1


@pytest.mark.parametrize("name", ["zones.shp", "zones.gpkg", "zones.geojson", None])
def test_polygons_in_feet_are_reprojected_and_share_ids(name, tmp_path):
    boxes = [shapely.box(-74 + k / 100, 40.7, -73.99 + k / 100, 40.71) for k in range(3)]
    columns = {"zone": ["007", "7", "007"], "side": ["west", "mid", "west"], "people": [1, 2, 3]}
    source = gpd.GeoDataFrame(columns, geometry=boxes, crs=4326).to_crs(2263)
    if name:
        source.to_file(tmp_path / name)
    space = Regions(tmp_path / name if name else source, "Zone")
    ids, states = located(space, (40.705, -73.995), (40.705, -73.985), (40.705, -73.975))
    assert ids == ["007", "7", "007"]
    rows = states.select("zone", pl.col("lat", "lon").round(5), "side", "people").sort("zone").rows()
    assert rows == [("007", 40.705, -73.985, "west", None), ("7", 40.705, -73.985, "mid", 2)]


def test_regions_can_be_chosen_and_repaired(tmp_path):
    bow = {"type": "Polygon", "coordinates": [[[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]]]}
    shapes = {"bow": bow, "none": None, "far": shapely.box(5, 5, 6, 6).__geo_interface__}
    features = [
        {"type": "Feature", "properties": {"kind": 1, "name": k}, "geometry": v} for k, v in shapes.items()
    ]
    (path := tmp_path / "a.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    assert located(Regions(path), (1, 0.2), (1, 1.8), (0.2, 1), (5.5, 5.5))[0] == ["bow", "bow", None, "far"]
    assert Regions(path, where="name <> 'bow'").states["name"].to_list() == ["far"]
    with pytest.raises(InputError, match="true for no polygon"):
        Regions(path, where="kind = 2")
    path.write_text(path.read_text()[:-30])
    with pytest.raises(InputError, match="cannot be read"):
        Regions(path)


def test_a_file_that_points_elsewhere_is_not_followed(tmp_path):
    gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 1, 1)], crs=4326).to_file(tmp_path / "other.gpkg")
    layer = f'<OGRVRTLayer name="other"><SrcDataSource>{tmp_path}/other.gpkg</SrcDataSource></OGRVRTLayer>'
    for name in ("a.shp", "a.geojson"):
        (tmp_path / name).write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
        with pytest.raises(InputError, match=name):
            Regions(tmp_path / name)


def test_grids_places_and_their_maps_need_no_extra(tmp_path):
    script = """
import sys
sys.modules.update(dict.fromkeys(["shapely", "pyproj", "pyogrio", "h3", "osmium", "httpx"]))
import trailwise as tw
points = {"lat": [1, 1.01], "lon": [2, 2]}
for space in (tw.geo.Grid(), tw.geo.Places({"id": "ab", **points})):
    tw.map_visits(tw.Trails.from_points(points, space, user=None, time=None)).save("map.svg")
for make in (tw.geo.Hexagons, lambda: tw.geo.Regions("a.shp")):
    try:
        make()
    except tw.TrailwiseError as error:
        print(type(error).__name__, '".[geo]"' in str(error))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "MissingExtraError True\n" * 2, done.stderr
