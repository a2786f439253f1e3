"""The studies of tags, music, tasks, roads and funnels run, and find what is there."""

from collections import Counter
from importlib import import_module
from itertools import pairwise

import polars as pl
import pytest

import trailwise as tw


@pytest.fixture
def study(root, tmp_path):
    def opened(name, data=None, prepared_from=None):
        if prepared_from is not None:
            data = tmp_path / name
            import_module(name).main([*map(str, prepared_from), str(data)])
        return tw.load_study(root / f"examples/{name}.toml", data)

    return opened


def order(result):
    return result.ranking["hypothesis"].to_list()


def test_people_tag_in_runs_on_one_theme(study, shared):
    result = study("tagging", shared / "data/movielens").compare()
    assert order(result) == ["shared tags", "same initial", "shared genres", "uniform"]


def test_music_goes_from_genre_to_genre(study, shared):
    music = study("music", prepared_from=[shared / "data/lastfm"])
    assert len(music.trails.states) == 16
    assert order(music.compare())[2:] == ["towards guitars", "uniform"]
    assert len(music.subgroups(depth=1).table)


def test_the_workers_planted_choice_is_found(study):
    found = order(study("crowdsourcing", prepared_from=[]).compare())
    assert found[:4] == ["employer and category", "employer", "category", "running"]
    assert found[-2:] == ["not yet over", "uniform"]


def test_each_phase_keeps_to_its_planted_roads(study, shared):
    helsinki = shared / "data/roads/helsinki/Helsinki.osm.pbf"
    result = study("sensing_campaign", prepared_from=[helsinki]).compare()
    assert order(result[1]) == ["residential", "any road", "main roads", "neighbours", "uniform"]
    assert order(result[2]) == ["main roads", "any road", "residential", "neighbours", "uniform"]


def test_the_car_follows_the_roads_that_are_mapped(study, shared):
    result = study("roads", shared / "data/roads/tempe").compare()
    assert order(result) == ["roads, where mapped", "neighbours", "along roads", "uniform"]


def test_melbournes_funnel_agrees_with_a_plain_count(study, shared):
    folder = shared / "data/flickr/melbourne"
    photos = pl.read_csv(folder / "userVisits-Melb.csv.gz", separator=";")
    rows = photos.sort("userID", "dateTaken", maintain_order=True)["userID", "dateTaken", "poiID"].rows()
    entries, drop_outs, nobody = Counter(), Counter(), (None, 0, None)
    for (user, time, poi), (next_user, next_time, next_poi) in pairwise([nobody, *rows, nobody]):
        if user != next_user or next_time - time > 8 * 3600:
            entries[str(next_poi)] += next_user is not None
            drop_outs[str(poi)] += user is not None and photos["dateTaken"].max() - time >= 8 * 3600
    walks = study("funnel", folder)
    table = tw.funnel(walks.trails).table
    assert Counter(dict(table["state", "entries"].rows())) == entries
    assert Counter(dict(table["state", "drop_outs"].rows())) == drop_outs
    assert (entries.total(), drop_outs.total()) == (5106, 5102)
    assert order(walks.compare())[-2:] == ["moves", "uniform"]
