import copy
import pickle

import numpy as np
import pytest

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import InputError

OWN = {"own": b.function(lambda source, target: target["state"] > source["state"])}


@pytest.fixture(scope="module")
def trails():
    walks = np.random.default_rng(0).integers(5, size=(100, 6))
    walks[::2, 1::2] = 0
    return tw.Trails.from_sequences(walks.tolist(), {"odd": [0, 1] * 50})


@pytest.mark.parametrize(
    "make",
    [
        lambda t: tw.compare(t, OWN),
        lambda t: tw.compare(t, OWN).explain(),
        lambda t: tw.compare(t, OWN, by="odd"),
        lambda t: tw.compare(t, b.mix(b.stay(), b.uniform())),
        lambda t: tw.subgroups(t),
        lambda t: tw.subgroups(t).explain(0),
        lambda t: tw.order(t),
        lambda t: tw.held_out(t, OWN),
    ],
)
def test_a_pickled_result_keeps_its_tables(trails, make):
    result = make(trails)
    again = pickle.loads(pickle.dumps(result))
    assert all(table.equals(again.tables()[name]) for name, table in result.tables().items())
    assert repr(again) == repr(result)
    assert again.plot().to_dict()
    assert again._repr_html_()


def test_what_needs_the_trails_says_so_after_pickling(trails):
    result = tw.compare(trails, OWN)
    again = pickle.loads(pickle.dumps(result))
    for use in (again.explain, again.misses, lambda: again.fitted("own")):
        with pytest.raises(InputError, match="pickled result keeps only its tables"):
            use()
    assert copy.deepcopy(result).misses().equals(result.misses())


def test_subsets_say_to_pick_one(trails):
    result = tw.compare(trails, OWN, by="odd")
    with pytest.raises(AttributeError, match=r"result\[0\]\.explain"):
        result.explain()
    assert not hasattr(result, "nothing")


def test_subsets_are_listed_as_in_a_dict(trails):
    result = tw.compare(trails, OWN, by="odd")
    assert (list(result), len(result), 1 in result, 2 in result) == ([0, 1], 2, True, False)


def test_a_wrong_attribute_gets_the_tables_names(trails):
    with pytest.raises(AttributeError, match=r"no 'table'. Its Polars frames are \.ranking, \.curves"):
        _ = tw.compare(trails, OWN).table
    with pytest.raises(AttributeError, match="Did you mean 'explain'"):
        _ = tw.subgroups(trails).explian


def test_hypotheses_may_come_from_a_generator_and_the_best_fitted_one_needs_no_name(trails):
    mix = b.mix(b.stay(), b.uniform())
    result = tw.compare(trails, (each for each in [*OWN.values(), mix]))
    assert result.fitted() == result.fitted(repr(mix)) != mix


def test_a_subgroup_goes_by_its_description_too(trails):
    found = tw.subgroups(trails)
    assert found.explain(found.table["description"][1]).figures.equals(found.explain(1).figures)


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda t: tw.compare(t, b.stay(), b.uniform()), "one dict or list"),
        (lambda t: tw.split(t, 0.5), r"trails\.split"),
        (lambda t: tw.subgroups(t, b.stay()), "against="),
    ],
)
def test_a_mistaken_call_gets_the_right_one(trails, call, remedy):
    with pytest.raises(tw.TrailwiseError, match=remedy):
        call(trails)


def test_a_fault_gives_an_unnamed_hypothesis_once(trails):
    with pytest.raises(tw.TrailwiseError) as caught:
        tw.compare(trails, b.target("views"))
    assert str(caught.value).count("target('views')") == 1
