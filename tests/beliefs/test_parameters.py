"""Numbers that are left to be fitted: how they print, are checked and are filled in."""

from dataclasses import dataclass

import numpy as np
import pytest

import trailwise as tw
from trailwise import beliefs as b
from trailwise.beliefs.parameters import with_values
from trailwise.errors import BeliefError, TrailwiseError

POPULAR = b.target("views")


@pytest.mark.parametrize(
    ("build", "formula"),
    [
        (lambda: b.near(tw.between("50m", "5km")), "near(sigma=between('50m', '5km'))"),
        (lambda: POPULAR ** tw.between(0.1, 2, log=False), "target('views') ** between(0.1, 2, log=False)"),
        (lambda: tw.between(1, np.int64(9), name="k") * POPULAR, "between(1, 9, name='k') * target('views')"),
        (lambda: POPULAR * tw.between(1, 9), "between(1, 9) * target('views')"),
        (lambda: b.mix(POPULAR, b.stay()), "mix(target('views'), stay())"),
        (
            lambda: b.mix(POPULAR, b.stay(), weights=[tw.between(0, 3), 1]),
            "mix(target('views'), stay(), weights=[between(0, 3), 1])",
        ),
        (
            lambda: tw.group(POPULAR, probability=tw.between(0, 1)),
            "group(target('views'), probability=between(0, 1))",
        ),
    ],
)
def test_a_parameter_prints_in_its_place(build, formula):
    assert repr(build()) == formula
    assert build().parameters


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tw.between(2, 1), "is empty"),
        (lambda: tw.between("5km", "50m"), "is empty"),
        (lambda: tw.between(0, 1, log=True), "no logarithm"),
        (lambda: tw.between(0, np.inf), "two finite numbers"),
        (lambda: tw.between(0, np.nan), "two finite numbers"),
        (lambda: tw.between("1km", "2h"), "two finite numbers"),
        (lambda: tw.between(False, True), "two finite numbers"),
        (lambda: tw.between(0, 1, log="yes"), "True or False"),
        (lambda: tw.between(0, 1, name=""), "some text"),
        (lambda: 2 * tw.between(0, 1), "takes no arithmetic"),
        (lambda: -tw.between(0, 1), "takes no sign"),
        (lambda: POPULAR + tw.between(0, 1), r"between\(0, 1\) \* uniform"),
        (lambda: b.near(tw.between(0, 5)), "sigma is 0"),
        (lambda: b.near(tw.between("1h", "2h")), "must be a length"),
        (lambda: b.near(cutoff=tw.between(0.1, 1)), "cutoff is 1"),
        (lambda: b.target(tw.between(1, 2)), "must be a column"),
        (lambda: POPULAR ** tw.between("1m", "2m"), "exponent of a belief is '1m'"),
        (lambda: tw.between(-1, 1) * POPULAR, "from 0 up"),
        (lambda: (POPULAR ** tw.between(1, 200)) ** 100, "limit is 10,000"),
        (lambda: tw.group(POPULAR, probability=tw.between(0, 2)), "probability is 2"),
    ],
)
def test_a_range_is_checked_at_both_ends(build, message):
    with pytest.raises(TrailwiseError, match=message):
        build()


def test_the_prior_is_on_the_logarithm_unless_the_range_reaches_zero():
    assert tw.between("50m", "5km").at(0.5) == pytest.approx(500)
    assert tw.between(50, "5km", log=False).at(0.5) == pytest.approx(2525)
    assert tw.between(0, 2).at(0.25) == 0.5
    assert tw.between("30m", "2h").range == (1800, 7200, "s")
    assert tw.between("36km/h", "20m/s").range == (10, 20, "m/s")


def test_one_object_is_one_parameter_and_untouched_parts_stay_themselves():
    reach = tw.between("50m", "5km")
    belief = b.near(reach) * POPULAR + b.near(reach) + b.near(tw.between("50m", "5km"))
    assert len(belief.parameters) == 2
    made = with_values(belief, dict(zip(belief.parameters, (100, 200), strict=True)))
    assert (
        repr(made) == "near(sigma='100.0m') * target('views') + near(sigma='100.0m') + near(sigma='200.0m')"
    )
    assert made.parts[0].parts[1] is POPULAR


def test_a_belief_of_ones_own_takes_parameters_and_its_check_sees_only_numbers():
    @dataclass(frozen=True, eq=False, repr=False)
    class Own(b.Belief):
        rate: float
        columns: list

        def __post_init__(self):
            if not self.rate < 5:
                raise BeliefError("too high")
            object.__setattr__(self, "columns", tuple(self.columns))

        def shape(self, states):
            raise NotImplementedError

    rate = tw.between(1, 2)
    assert (Own(rate, ["a"]).rate, Own(rate, ["a"]).columns) == (rate, ("a",))
    with pytest.raises(BeliefError, match="too high"):
        Own(tw.between(1, 6), [])


def test_an_unfitted_belief_has_no_weights():
    with pytest.raises(BeliefError, match="still to be fitted"):
        b.mix(b.stay(), b.uniform()).to_dense(tw.Trails.from_sequences([[1, 2]]))
