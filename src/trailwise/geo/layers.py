"""Reading the polygons or the points of a map, in degrees, with their columns."""

import os
import warnings
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.errors import InputError, listing
from trailwise.geo.extra import library
from trailwise.geo.projections import to_degrees
from trailwise.tables import TableFile
from trailwise.tables.columns import header_names, matching
from trailwise.tables.faults import cause, explained
from trailwise.tables.files import File
from trailwise.tables.frames import is_pandas, to_polars

# Of a shapefile and a GeoPackage. GDAL reads more, but some formats send it on to other files and addresses.
_STARTS = (b"\x00\x00\x27\x0a", b"SQLite f")
_SUFFIXES = (".shp", ".gpkg")
_POLYGON, _MULTIPOLYGON, _COLLECTION = 3, 6, 7


class Layer(NamedTuple):
    name: str
    columns: pl.DataFrame
    shapes: NDArray[np.object_]


def read_polygons(source: Any, layer: str | None, crs: object) -> Layer:
    """From a file, a GeoPandas frame, or a frame whose column `geometry` is WKB."""
    found = _read(source, layer, crs, "Polygon", "the table of regions")
    return found._replace(shapes=_areas(found.shapes))


def has_layers(source: object) -> bool:
    """Whether this is a shapefile, a GeoPackage or a GeoPandas frame, and so no plain table."""
    if not isinstance(source, str | os.PathLike):
        return _is_geopandas(source)
    name = os.fspath(source).lower()
    return name.endswith(_SUFFIXES) or (
        name.endswith(".zip") and TableFile(source).files()[0].suffix in _SUFFIXES
    )


def read_points(source: Any, layer: str | None = None, crs: object = None) -> pl.DataFrame:
    """The points of something that `has_layers`, as a table with the columns lat and lon."""
    shapely = library("shapely", "Reading points")
    name, columns, shapes = _read(source, layer, crs, "Point", "the table of places")
    single = (shapely.get_dimensions(shapes) == 0) & (shapely.get_num_coordinates(shapes) == 1)
    if not single.all():
        raise InputError(
            f"{name}, feature {np.argmin(single) + 1:,} is no single point. For polygons, use tw.geo.Regions."
        )
    lon, lat = shapely.get_coordinates(shapes).T
    others = [values for values in columns if values.name not in ("lat", "lon")]
    return pl.DataFrame([*others, pl.Series("lat", lat), pl.Series("lon", lon)])


def _is_geopandas(source: object) -> bool:
    return is_pandas(source) and hasattr(source, "to_wkb") and hasattr(source, "columns")


def _read(source: Any, layer: str | None, crs: object, kind: str, name: str) -> Layer:
    """Of a file's layers, the one of that `kind` is the default. `name` is for a frame, which has none."""
    shapely = library("shapely", "Reading a map")
    if isinstance(source, str | os.PathLike):
        name, (columns, wkb, stated) = os.fspath(source), _read_file(source, layer, kind)
    elif _is_geopandas(source):
        wkb, stated = source.geometry.to_wkb().to_numpy(), source.crs
        columns = to_polars(source.drop(columns=source.geometry.name), name).lazy().collect()
    else:
        columns = to_polars(source, name).lazy().collect()
        if columns.schema.get("geometry") != pl.Binary:
            raise InputError(f"{name} needs a column 'geometry' that holds WKB. Or pass the path of a file.")
        columns, wkb, stated = columns.drop("geometry"), columns["geometry"].to_numpy(), None
    shapes = shapely.force_2d(shapely.from_wkb(wkb, on_invalid="fix"))
    if projection := crs or stated:
        shapes = shapely.transform(shapes, to_degrees(projection), interleaved=False)
    lon, lat = np.abs(shapely.get_coordinates(shapes).T)
    if not ((lat <= 90.001) & (lon <= 360)).all():
        remedy = (
            "Name their projection, as in crs='EPSG:2263'. A shapefile keeps it in the .prj file beside it."
        )
        if ((lon <= 90) & (lat <= 180)).all():
            remedy = "Are the two swapped? The longitude comes first."
        raise InputError(f"The coordinates of {name} are no longitudes and latitudes. {remedy}")
    return Layer(name, columns, shapes)


def _areas(shapes: NDArray[np.object_]) -> NDArray[np.object_]:
    """Valid polygons, and None for what has no area."""
    shapely = library("shapely", "Regions")
    for at in np.flatnonzero(shapely.get_type_id(shapes) == _COLLECTION):
        parts = shapely.get_parts(shapely.get_parts(shapes[at]))
        shapes[at] = shapely.multipolygons(parts[shapely.get_type_id(parts) == _POLYGON])
    shapes[~np.isin(shapely.get_type_id(shapes), (_POLYGON, _MULTIPOLYGON))] = None
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    shapes[shapely.is_empty(shapes)] = None
    return shapes


def _read_file(path: str | os.PathLike[str], layer: str | None, kind: str) -> tuple[pl.DataFrame, Any, Any]:
    pyogrio = library("pyogrio", "Reading a map")
    file, *others = TableFile(path).files()
    if others:
        raise InputError(f"{path} names {len(others) + 1} files, but a map must be in one.")
    if is_json := file.suffix in (".geojson", ".json"):
        source = f"GeoJSON:{'/vsigzip/' if file.is_gzipped else ''}{file.path}"
    elif file.start.startswith(_STARTS):
        source = str(file.path)
        _require_companions(file)
    else:
        raise InputError(f"{file.name} must be GeoJSON, a GeoPackage, or a shapefile's .shp.")
    try:
        with warnings.catch_warnings(action="ignore"):
            layer = _chosen(file, dict(pyogrio.list_layers(source)), layer, kind)
            meta, keys, wkb, fields = pyogrio.raw.read(source, layer=layer, return_fids=True)
            key = "" if is_json else pyogrio.read_info(source, layer=layer)["fid_column"]
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as fault:
        raise InputError(f"{file.name} cannot be read: {cause(fault)}.") from None
    lists = (values.tolist() if values.dtype == object else values for values in fields)
    columns = [
        pl.Series(name, values, strict=False, nan_to_null=True)
        for name, values in zip(header_names(meta["fields"]), lists, strict=True)
    ]
    own = _feature_ids(file, wkb) if is_json else pl.Series(key, keys)
    if own.name not in ("", "fid") and own.count() == len(wkb):
        columns = _with_key(columns, own)
    return pl.DataFrame(columns), wkb, meta["crs"]


def _require_companions(file: File) -> None:
    """Without its .dbf, a shapefile would be read with row numbers for ids."""
    for suffix in (".shx", ".dbf") if file.suffix == ".shp" else ():
        if not any(file.path.with_suffix(each).exists() for each in (suffix, suffix.upper())):
            raise InputError(
                f"{file.name} has no {suffix} file beside it. A shapefile is several files of one name: "
                "copy them all."
            )


def _chosen(file: File, kinds: dict[str, str | None], layer: str | None, kind: str) -> str:
    layers = [name for name, own in kinds.items() if own]
    fitting = [name for name in layers if kind in str(kinds[name]) or kinds[name] == "Unknown"] or layers
    found = fitting if layer is None else matching(str(layer), layers)
    if len(found) != 1:
        raise InputError(f"{file.name} has the layers {listing(layers)}. Name one with layer=.")
    return found[0]


def _feature_ids(file: File, wkb: NDArray[np.object_]) -> pl.Series:
    """The ids beside GeoJSON's properties. GDAL keeps numbers there to itself, and changes repeated ones."""
    kind = {"type": pl.String}
    schema = {"features": pl.List(pl.Struct({"id": pl.String, **kind, "geometry": pl.Struct(kind)}))}
    with file.text(None) as stream, explained(f"{file.name} is not JSON"):
        listed = pl.read_json(stream.read().encode(), schema=schema)["features"]
    ids, types, geometries = listed.explode().struct.unnest()
    if listed.list.len().sum():
        # GDAL passes over what it cannot read, and the points there would silently be in no state.
        lost = types.ne_missing("Feature")
        if len(wkb) == len(ids):
            lost = geometries.is_not_null() & pl.Series([each is None for each in wkb])
        if lost.any():
            raise InputError(
                f"{file.name}, feature {lost.arg_true()[0] + 1:,} is not valid GeoJSON. It needs the type "
                "'Feature', and numbers for its coordinates."
            )
    return ids


def _with_key(columns: list[pl.Series], key: pl.Series) -> list[pl.Series]:
    """The file's own key comes first, as the default id, unless it merely counts the rows."""
    text, places = key.cast(pl.String), pl.int_range(len(key), eager=True)
    columns = [each for each in columns if each.name != key.name or not _is_copy(each, text)]
    if any(each.name.lower() == key.name.lower() for each in columns):
        return columns
    counts = any(_is_copy(places + first, text) for first in (0, 1))
    return [*columns, key] if counts or any(_is_copy(each, text) for each in columns) else [key, *columns]


def _is_copy(values: pl.Series, text: pl.Series) -> bool:
    return (values.dtype.is_integer() or values.dtype == pl.String) and values.cast(pl.String).equals(text)
