import numpy as np
import polars as pl
import pytest
from noisy_logs import LOGS, NOISES, plain, significant, with_effect, with_noise

import trailwise as tw
from trailwise import beliefs as b


@pytest.fixture(scope="module", params=["msnbc", "MovieLens genres", "Melbourne"])
def log(request, shared):
    return plain(LOGS[request.param](shared / "data"))


def test_noise_on_real_logs_is_rarely_significant(log):
    searches = [significant(with_noise(log, noise, seed), seed) for noise in NOISES for seed in range(3)]
    assert sum(map(bool, searches)) <= 1


@pytest.mark.parametrize("noise", NOISES[:2])
def test_an_effect_in_a_fifth_of_the_transitions_is_found(log, noise):
    table = with_noise(log, noise, 0)
    assert "planted" in significant(with_effect(table, noise, 0), 0)[0]
    assert "planted = true" in significant(with_effect(table, noise, 0, to_one_state=True), 0)


def test_the_score_alone_would_call_a_coin_significant(log):
    table = tw.subgroups(tw.Trails.from_transitions(with_noise(log, "per user", 0), user="user")).table
    assert table["score"].min() > 5
    assert not table["significant"].any()


def habits(rng, users, each):
    """Each user has a favourite state."""
    user = np.repeat(np.arange(users), each)
    source, target = rng.integers(6, size=(2, len(user)))
    target = np.where(rng.random(len(user)) < 0.4, rng.integers(6, size=users)[user], target)
    return pl.DataFrame({"user": user, "source": source, "target": target})


def test_a_real_effect_below_the_noise_is_reached_and_comes_first():
    rng = np.random.default_rng(0)
    frame = habits(rng, 100, 600)
    is_real = rng.random(len(frame)) < 0.5
    changed = is_real & (rng.random(len(frame)) < 0.06)
    frame = frame.with_columns(
        real=is_real,
        target=np.where(changed, frame["source"], frame["target"]),
        **{f"noise{at}": (rng.random(100) < 0.5)[frame["user"]] for at in range(20)},
    )
    table = tw.subgroups(tw.Trails.from_transitions(frame, user="user"), depth=1, top=5).table
    passed, failed = table.filter("significant"), table.filter(~pl.col("significant"))
    assert table["significant"].is_sorted(descending=True)
    assert passed["description"].str.starts_with("real").all()
    assert failed["score"].min() > passed["score"].max() > 0
    assert failed["score"].is_sorted(descending=True)


def test_a_score_that_one_odd_user_makes_is_as_likely_as_their_membership():
    rng = np.random.default_rng(1)
    user = np.append(np.zeros(400, int), rng.integers(1, 20_000, 60_000))
    source, target = rng.integers(4, size=(2, len(user)))
    frame = pl.DataFrame({"user": user, "source": source, "target": target * (user > 0), "club": user < 20})
    table = tw.subgroups(tw.Trails.from_transitions(frame, user="user")).table
    assert table["score"][0] > 20
    assert table["p_value"].min() > 0.1 * 20 / 20_000


@pytest.mark.parametrize("distance", ["total_variation", "kl"])
@pytest.mark.parametrize(
    ("against", "direction"), [(None, "contradict"), (b.uniform(), "contradict"), (b.uniform(), "match")]
)
def test_without_users_the_tail_of_independent_transitions_holds(distance, against, direction):
    from trailwise.mining.scoring import MEAN, VARIANCE
    from trailwise.mining.tails import transitions_tail

    counts = pl.DataFrame({"source": list("aaabb"), "target": list("abcab"), "count": [900, 60, 4, 300, 280]})
    frame = pl.concat([counts.with_columns(x=1), counts.with_columns(pl.col("count") // 4, x=2)])
    trails = tw.Trails.from_transitions(frame, count="count")
    found = tw.subgroups(trails, selectors="x = 2", against=against, direction=direction, distance=distance)
    assert "independent" in found.notes[0]
    assert found.table["users"].to_list() == [None]
    figures, sign = found._details.verdicts[0].candidate.figures, 1 if direction == "contradict" else -1
    scores = (
        sign * (found.check(samples=50_000).samples["distance"] - figures[MEAN]) / figures[VARIANCE] ** 0.5
    )
    tail = transitions_tail(scores.quantile(0.999), figures[MEAN], figures[VARIANCE], sign)
    assert 0.0008 < tail < 0.02


def test_transitions_that_average_over_users_do_not_match_by_chance():
    rng = np.random.default_rng(2)
    frame = habits(rng, 100, 300).with_columns(coin=rng.random(30_000) < 0.2)
    assert not significant(frame, 0, direction="match")


def test_too_few_users_confirm_nothing(visits):
    found = tw.subgroups(tw.Trails.from_transitions(visits.with_columns(pl.col("user") % 5), user="user"))
    assert found.table["score"][0] > 20
    assert found.table["p_value"].is_null().all()
    assert not found.table["significant"].any()
    assert "too few users" in found.finding


def test_one_users_trails_are_the_units():
    days = np.repeat(np.arange(60), 10)
    states = np.where(days % 2, np.arange(600) % 3, np.random.default_rng(0).integers(3, size=600))
    frame = pl.DataFrame({"user_id": "me", "event": states, "day": days, "odd": days % 2 == 1})
    found = tw.subgroups(tw.Trails.from_events(frame, time=None, trail="day"))
    assert found.unit == "trail"
    assert found.table["users", "significant"].row(0) == (1, True)


def test_confirm_tests_the_same_subgroups_on_other_users(trails):
    first, second = trails.split()
    found = tw.subgroups(first, top=6)
    again = found.confirm(second)
    assert again.table["description"].equals(found.table["description"])
    assert again.candidates == 6
    assert again.table["significant"][0]
    for description, size, users in again.table["description", "transitions", "users"].iter_rows():
        summary = second.filter(description).summary
        assert (size, users) == (summary.transitions, summary.users)
    direct = tw.subgroups(second, selectors=found.table["description"][0])
    assert direct.table["score"][0] == again.table["score"][0]


def test_an_effect_that_is_gone_is_not_confirmed(found, visits):
    other = visits.with_columns(pl.col("target").shuffle(1)).filter(pl.col("country") != "FR")
    again = found.confirm(tw.Trails.from_transitions(other, user="user"))
    assert not again.table["significant"].any()
    absent = again.table.filter(pl.col("description").str.contains("FR"))
    assert absent["transitions", "users", "score", "p_value"].unique().rows() == [(0, 0, 0, 1)]
    assert again.explain(again.table["transitions"].arg_min()).cells.is_empty()


def test_confirming_on_the_searched_trails_gains_nothing(found, trails):
    again = found.confirm(trails)
    assert again.table.equals(found.table)
    assert "no fresh test" in again.notes[0]


def test_a_confirmation_remembers_which_trails_were_searched(trails):
    first, second = trails.split()
    found = tw.subgroups(first)
    assert found.confirm(second).confirm(first).table.equals(found.table)
    assert found.confirm(second).confirm(second).candidates == len(found.table)


def test_the_same_users_at_a_later_time_are_no_fresh_test():
    rng = np.random.default_rng(0)
    frame = habits(rng, 100, 100)
    frame = frame.with_columns(**{f"coin{at}": (rng.random(100) < 0.5)[frame["user"]] for at in range(20)})
    early, late = (tw.Trails.from_transitions(frame.gather_every(2, at), user="user") for at in (0, 1))
    found = tw.subgroups(early, top=3)
    again = found.confirm(late)
    assert again.candidates == found.candidates
    assert "share 100 users" in again.notes[0]
    assert not again.table["significant"].any()


def test_sequences_share_users_only_within_one_input():
    rng = np.random.default_rng(0)
    first, second = (
        tw.Trails.from_sequences(rng.integers(3, size=(50, 9)), pl.DataFrame({"odd": np.arange(50) % 2}))
        for _ in range(2)
    )
    assert tw.subgroups(first).confirm(second).notes == ()
    later = tw.subgroups(first.filter("step < 5")).confirm(first.filter("step >= 5"))
    assert "share 50 users" in later.notes[0]
