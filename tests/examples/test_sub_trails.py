import sub_trails

import trailwise as tw


def test_the_planted_subgroups_come_first():
    tables = sub_trails.main(["--walks", "30000"])
    passed = {
        name: each.table.filter("significant")["description"].to_list() for name, each in tables.items()
    }
    assert passed["5.1"][:2] == ["A = 'A1' AND B = 'B1'", "A = 'A1'"]
    assert sorted(passed["5.2a"]) == ["type = 'homophile'", "type = 'random'"]
    assert (passed["5.2b"], passed["5.2c"]) == (["type = 'random'"], ["type = 'homophile'"])


def test_school_results_set_paths_apart(root, shared):
    found = tw.load_study(root / "examples/mvad.toml", shared / "data/mvad").subgroups()
    assert set(found.table.filter("significant")["description"][:2]) == {"gcse5eq = 'no'", "gcse5eq = 'yes'"}
    assert "weight" not in found.attributes


def test_the_choice_of_genres_changed_over_the_years(root, shared):
    found = tw.load_study(root / "examples/movielens.toml", shared / "data/movielens").subgroups()
    assert found.summary.states == 19
    assert found.table["description", "significant"].row(0) == ("year < 2004", True)
