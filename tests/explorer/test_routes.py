"""What the routes answer, against sums made by hand from the transitions."""

import json
from collections import Counter
from urllib.parse import quote

import explored_studies
import numpy as np
import polars as pl
import pytest
import shapely

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import InputError

ODD = ["a/b", "it's", 'a"b', "<script>", "Zürich ✓", "007", "7", "a b?c#d%", "x/transitions"]


def layer(client, name, **query):
    answer = client.get(f"/api/layers/{name}", params=query)
    assert answer.status_code == 200, answer.text
    return np.frombuffer(answer.content, "<f4")


@pytest.mark.parametrize("condition", ["", "step IN (1, 2, 5) AND age > 30"])
def test_the_statistics_are_those_of_the_transitions(serve, town, condition):
    trails = tw.load_study(town).trails
    rows = (trails.filter(condition) if condition else trails).transitions.to_dicts()
    steps = {(row["user"], row["trail"], row["step"]) for row in rows}
    for feature in serve(town).json("states", filter=condition)["features"]:
        state, found = feature["id"], feature["properties"]
        leaving, reaching = ([row for row in rows if row[end] == state] for end in ("source", "target"))
        starts = [row for row in leaving if (row["user"], row["trail"], row["step"] - 1) not in steps]
        assert found["visits"] == len(reaching) + len(starts)
        assert found["users"] == len({row["user"] for row in leaving + reaching})
        assert found["in_degree"] == len({row["source"] for row in reaching})
        assert found["out_degree"] == len({row["target"] for row in leaving})
        assert (found["arrivals"], found["departures"]) == (len(reaching), len(leaving))
        assert feature["geometry"] == {"type": "Point", "coordinates": [found["lon"], found["lat"]]}


@pytest.mark.parametrize(
    ("path", "key"),
    [("states", "features"), ("transitions", "transitions"), ("trails", "trails"), ("points", "points")],
)
def test_pages_add_up_to_the_whole(serve, path, key):
    events = {"user_id": np.arange(300) // 10, "event": np.random.default_rng(0).integers(0, 12, 300)}
    client = serve(tw.Trails.from_events(pl.DataFrame(events), time=None))
    whole, found, offset = client.json(path, limit=1000), [], 0
    while offset is not None:
        page = client.json(path, limit=7, offset=offset)
        found, offset = found + page[key], page["next"]
    assert found == whole[key]
    assert len(found) == whole["total"] > 7


def test_each_kind_of_hypothesis_shows_what_it_expects(serve, town):
    trails, near, popular = tw.load_study(town).trails, b.near(sigma="500m"), b.target("views")
    hypotheses = {
        "python": b.function(lambda source, target: target["views"].to_numpy() ** 0.5),
        "fitted": b.near(sigma=tw.between("100m", "2km")),
        "mixed": tw.mixed(tw.group(popular, when="step <= 2"), tw.group(near)),
        "uncertain": tw.mixed(tw.group(popular, probability=0.25), tw.group(near)),
        "split": tw.split(near, by="country"),
    }
    client, ids = serve(trails, hypotheses), trails.states.to_series().to_list()

    def expected(belief, part=trails):
        weights = belief.to_dense(trails)
        return part.counts().sum(axis=1)[:, None] * weights / weights.sum(axis=1, keepdims=True)

    twins = {
        "python": expected(popular**0.5),
        "fitted": expected(tw.compare(trails, {"fitted": hypotheses["fitted"]}).fitted("fitted")),
        "mixed": expected(popular, trails.filter("step <= 2")) + expected(near, trails.filter("step > 2")),
        "uncertain": expected(popular) / 4 + expected(near) * 3 / 4,
        "split": expected(near),
        "uniform": expected(b.uniform()),
    }
    counts = trails.counts().toarray()
    for name, twin in twins.items():
        for direction, seen, due in (("out", counts[3], twin[3]), ("in", counts[:, 3], twin[:, 3])):
            asked = {"direction": direction, "hypothesis": name}
            rows = client.json(f"states/{ids[3]}/transitions", **asked, order="difference")["transitions"]
            at = [row["index"] for row in rows]
            assert set(at) == set(np.flatnonzero(seen != due))
            assert [row["count"] for row in rows] == seen[at].tolist()
            assert [row["expected"] for row in rows] == pytest.approx(due[at])
            assert [row["difference"] for row in rows] == pytest.approx((seen - due)[at])
            assert np.all(np.diff(np.abs(seen - due)[at]) <= 1e-9)
            drawn = layer(client, "flows", id=ids[3], show="difference", **asked)
            assert np.nan_to_num(drawn) == pytest.approx(seen - due, abs=0.02)


def test_a_state_that_nobody_leaves_still_shows_what_is_expected(serve):
    client = serve(tw.Trails.from_sequences([["a", "b"], ["a", "c"]], self_transitions=False))
    assert client.json("states/b/transitions")["transitions"] == []
    rows = client.json("states/b/transitions", hypothesis="uniform", order="expected")["transitions"]
    assert [(row["id"], row["expected"], row["difference"]) for row in rows] == [("a", 0.5, 0), ("c", 0.5, 0)]


def test_any_id_works_in_the_routes(serve):
    ids = [*ODD, "..", "two\nlines"]
    client = serve(tw.Trails.from_sequences([[*ids, ids[0]]]))
    for state, following in zip(ids, [*ids[1:], ids[0]], strict=True):
        answers = [client.json("flows", id=state)]
        answers += [client.json(f"states/{quote(state, safe='')}/transitions")] if state in ODD else []
        assert all([row["id"] for row in each["transitions"]] == [following] for each in answers)
    assert [each["id"] for each in client.json("states", search="ZÜR")["features"]] == ["Zürich ✓"]
    missing = client.get("/api/states/Zurich/transitions")
    assert (missing.status_code, "Did you mean 'Zürich ✓'?" in missing.text) == (404, True)


def test_wins_and_a_subgroup_are_those_of_the_library(serve, town):
    study, client = tw.load_study(town), serve(town)
    ids = study.trails.states.to_series()
    states = study.compare().explain("nearby", "popular").states
    at = [ids.index_of(state) for state in states["state"]]
    drawn = layer(client, "wins", first="nearby", second="popular")
    assert drawn[at] == pytest.approx(states["log_bayes_factor"].to_numpy(), rel=1e-5)
    assert client.json("wins", first="nearby", second="popular")["wins"][0]["id"] == states["state"][0]

    found, listed = study.subgroups(), client.result("subgroups")["subgroups"]
    assert [each["description"] for each in listed] == found.table["description"].to_list()
    for each in listed:
        assert client.json("overview", filter=each["description"])["transitions"] == each["transitions"]
    targets = found.explain(0).targets
    drawn = layer(client, "contrast", filter=listed[0]["description"])
    at = [ids.index_of(state) for state in targets["target"]]
    assert np.nan_to_num(drawn[at]) == pytest.approx(targets["difference"].to_numpy(), abs=0.02)


def test_each_offered_filter_keeps_as_many_as_it_says(serve):
    rng = np.random.default_rng(1)
    events = pl.DataFrame(
        {
            "user_id": np.arange(400) // 20,
            "event": rng.choice(ODD, 400),
            "timestamp": 1_700_000_000 + np.arange(400) * 9000,
            "speed km/h": pl.Series(rng.normal(0, 1e-3, 400)).scatter([3, 4], None),
            "select": rng.choice(["it's", "--", "select"], 400),
            "paid": rng.random(400) < 0.5,
        }
    ).with_columns(since=pl.from_epoch("timestamp"))
    client = serve(tw.Trails.from_events(events, time_zone="Asia/Tokyo"))
    overview = client.json("overview")
    for name in overview["attributes"]:
        offered = client.json("attributes", name=name)
        assert sum(each["transitions"] for each in offered) == overview["transitions"], name
        for each in offered[:2] + offered[-1:]:
            assert client.json("overview", filter=each["condition"])["transitions"] == each["transitions"]


def test_single_trails(serve):
    client = serve(tw.Trails.from_sequences([["a", "b"], ["b", "c", "a", "d"], ["d", "c"]]))

    def walked(**query):
        return [
            "".join(stop["id"] for stop in each["states"])
            for each in client.json("trails", **query)["trails"]
        ]

    assert walked() == ["bcad", "ab", "dc"]
    assert walked(state="a") == ["bcad", "ab"]
    assert walked(user="2") == ["dc"]
    assert walked(filter="source <> 'c'") == ["ab", "bc", "ad", "dc"]
    assert client.json("trails/1")["steps"] == 3
    assert client.get("/api/trails/3").status_code == 404
    assert "no single points" in client.get("/api/points").text


def test_raw_points_and_grid_sizes(serve, tmp_path):
    client, photos = serve(explored_studies.photos(tmp_path, 40)), pl.read_csv(tmp_path / "photos.csv")
    spaces = client.json("study")["spaces"]
    assert spaces == ["Grid('200m')", "Grid('100m')", "Grid('500m')", "Grid('1km')"]
    inside = photos.filter(pl.col("lat").is_between(52.51, 52.52), pl.col("lon").is_between(13.37, 13.38))
    for space in spaces[::3]:
        found = client.json("points", bbox="13.37,52.51,13.38,52.52", limit=1000, space=space)["points"]
        assert [int(each["id"]) for each in found] == inside["photo_id"].to_list()
        cells = {each["id"]: each for each in client.json("states", space=space)["features"]}
        for each in found:
            outline = shapely.from_geojson(json.dumps(cells[each["state"]["id"]]["geometry"]))
            assert outline.exterior.is_ccw
            assert outline.covers(shapely.Point(each["lon"], each["lat"]))
        everywhere = client.json("points", limit=1000, space=space)["points"]
        counted = {state: each["properties"]["points"] for state, each in cells.items()}
        assert +Counter(counted) == Counter(each["state"]["id"] for each in everywhere)
    (point,) = client.json("points", id="7005")["points"]
    assert point["picture"] == "https://pictures.example.org/7005.jpg"
    assert point["attributes"]["camera"] == "reflex"
    assert client.get("/api/points?bbox=1,2,three").status_code == 400


def test_a_picture_is_a_web_link_or_nothing(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    links = ["javascript:alert(1)", "file:///etc/hosts", "https://example.org/a.jpg", "../a b&c"]
    pl.DataFrame({"user_id": 1, "event": list("abab"), "shot": links}).write_csv("log.csv")
    for picture, due in (
        ("shot", [None, None, links[2], None]),
        ("https://example.org/{shot}", [f"https://example.org/{quote(each, safe='')}" for each in links]),
    ):
        found = command(f"log.csv --no-time --picture {picture}").json("points")["points"]
        assert [each["picture"] for each in found] == due


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_ids_that_were_saved_as_floats_still_find_their_pictures(command, tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    log = pl.DataFrame({"user_id": 1, "event": list("abab"), "photo_id": [70.0, 71.0, None, 7.05]})
    getattr(log, f"write_{ending}")(f"log.{ending}")
    client = command(f"log.{ending} --no-time --picture https://example.org/{{photo_id}}.jpg")
    assert [each["id"] for each in client.json("points")["points"]] == ["70", "71", "", "7.05"]
    assert client.json("points", id="71")["points"][0]["picture"] == "https://example.org/71.jpg"


def test_polygons_keep_their_parts_and_holes(serve):
    ring = shapely.box(0, 0, 3, 3).difference(shapely.box(1, 1, 2, 2))
    shapes = [ring, shapely.MultiPolygon([shapely.box(1, 1, 2, 2), shapely.box(5, 0, 6, 1)]), None]
    states = {"id": ["a", "b", "c"], "lat": [0.5, 1.5, None], "lon": [0.5, 1.5, None], "visits": [7, 8, 9]}
    states = pl.DataFrame(states).with_columns(
        geometry=pl.Series(list(shapely.to_wkb(shapes)), dtype=pl.Binary)
    )
    client = serve(tw.Trails.from_sequences([["a", "b", "c"]], states=states))
    features = client.json("states")["features"]
    for feature, shape in zip(features[:2], shapes, strict=False):
        assert shapely.from_geojson(json.dumps(feature["geometry"])).equals(shape)
    assert features[2]["geometry"] is None
    assert (features[0]["properties"]["visits"], features[0]["properties"]["state_visits"]) == (1, 7)
    packed = client.get("/api/shapes").content
    assert np.frombuffer(packed, "<i4", 3, 16).tolist() == [3, 4, 20]
    assert np.frombuffer(packed, "<i4", 8, 52).tolist() == [5, 10, 15, 20, 0, -1, 1, 1]


@pytest.mark.parametrize(
    ("lat", "problem"),
    [
        ([52.5, 52.6], None),
        (["52,5", " 52,6"], None),
        (["52.5", "about 52"], "The state 'b' has 'about 52' in 'lat'"),
        ([None, 144.9], "The state 'b' has the latitude 144.9"),
        ([None, None], "No state has a value in both 'lat' and 'lon'"),
    ],
)
def test_states_are_on_a_map_or_it_is_told_why_not(serve, lat, problem):
    trails = tw.Trails.from_sequences(
        [["a", "b"]], states={"id": ["a", "b"], "lat": lat, "lon": [13.4, 13.5]}
    )
    overview = serve(trails).json("overview")
    if problem:
        assert (overview["kind"], overview["no_map"][: len(problem)]) == ("graph", problem)
        with pytest.raises(InputError, match=problem):
            tw.map_visits(trails)
    else:
        assert (overview["bounds"], overview["no_map"]) == ([13.4, 52.5, 13.5, 52.6], None)


def test_trails_with_ends_and_from_a_matrix(serve, town):
    for trails in (tw.load_study(town).trails.with_ends(), tw.Trails.from_matrix(np.array([[1, 2], [3, 0]]))):
        client = serve(trails)
        first = client.json("states", order="visits")["features"][0]["id"]
        assert client.result("comparisons")["ranking"]
        assert client.json("flows", id=first, hypothesis="uniform")["count"] > 0
        assert client.json("trails")["trails"]
        assert client.json("graph")["edges"]
        assert client.get("/api/shapes").status_code == 200


def test_openapi_describes_every_answer(serve, town):
    paths = serve(town).get("/openapi.json").json()["paths"]
    assert {"/api/states", "/api/states/{id}/transitions", "/api/trails", "/api/points"} <= paths.keys()
    for path, methods in paths.items():
        for method in methods.values():
            content = method["responses"].get("200", {}).get("content", {})
            assert content.get("application/json", {"schema": "other"})["schema"], path


def test_the_openapi_document_describes_a_mistake_as_it_is(serve, town):
    client = serve(town)
    document, mistake = client.get("/openapi.json").json(), client.get("/api/states?limit=x")
    assert (mistake.status_code, type(mistake.json()["detail"])) == (422, str)
    assert set(document["paths"]["/api/states"]["get"]["responses"]) == {"200", "default"}
    assert document["components"]["schemas"]["Mistake"]["properties"]["detail"]["type"] == "string"
