import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trailwise as tw
from trailwise import beliefs as b
from trailwise.inference.groups.permutations import Permutations


@given(st.integers(0, 10**6), st.sampled_from(["kind", "step % 3", "previous"]))
def test_labels_stay_with_their_source_and_users_stay_whole(seed, label):
    rng = np.random.default_rng(seed)
    sequences = [rng.integers(0, 3, rng.integers(2, 12)).tolist() for _ in range(15)]
    trails = tw.Trails.from_sequences(sequences, pl.DataFrame({"kind": rng.integers(0, 3, 15)}))
    permutations = Permutations.of(trails, {"label": trails.expression(label, owner="by")})
    donors, sources = permutations.donors(rng), permutations.moves["source_index"].to_numpy()
    assert sources[donors].tolist() == sources.tolist()
    assert permutations.is_per_user == (label == "kind")
    if permutations.is_per_user:
        starts = permutations.ends[:-1]
        assert sorted(donors[starts]) == starts.tolist()
        assert donors.tolist() == np.repeat(donors[starts], np.diff(permutations.ends)).tolist()
    else:
        assert sorted(donors) == list(range(len(sources)))


@pytest.mark.parametrize("seed", range(3))
def test_labels_that_go_with_the_source_or_with_busy_users_gain_nothing_on_one_chain(seed):
    rng, n = np.random.default_rng(seed), 12
    chain, sequences = rng.dirichlet(np.full(n, 0.3), n), []
    homes, lengths = rng.integers(0, n, 600), rng.choice([3, 40], 600, p=[0.9, 0.1])
    for home, length in zip(homes, lengths, strict=True):
        sequences.append([home // 6])
        while len(sequences[-1]) < length:
            sequences[-1].append(rng.choice(n, p=chain[sequences[-1][-1]]))
    trails = tw.Trails.from_sequences(sequences, pl.DataFrame({"home": homes // 6, "busy": lengths > 3}))
    labels = ["step <= 1", "previous", "home", "busy", "source"]
    gains = tw.compare(trails, {by: tw.split(b.uniform(), by=by) for by in labels}, [0, 10]).shuffled()
    assert not gains["verdict"].str.starts_with("the groups matter").any()
    assert gains["verdict"][-1] == "shuffling changes nothing, so it cannot tell"


def people(seed, users=60):
    """Each has habits of their own. Those of one kind also share one, and all start in the same way."""
    rng, sequences = np.random.default_rng(seed), []
    kinds = rng.random(users) < 0.5
    for kind in kinds:
        taste = rng.dirichlet(np.full(6, 0.5)) + np.eye(6)[0] * kind
        sequences.append([rng.integers(6), 5, *rng.choice(6, 60, p=taste / taste.sum())])
    attributes = pl.DataFrame({"kind": kinds, "coin": rng.random(users) < 0.5, "guess": 0.1 + 0.8 * kinds})
    return tw.Trails.from_sequences(np.array(sequences).tolist(), attributes)


@pytest.mark.parametrize("seed", range(4))
def test_real_groups_beat_their_shuffles_and_a_coin_per_user_does_not(seed):
    flat = b.uniform()
    hypotheses = {
        "kind": tw.split(flat, by="kind"),
        "coin": tw.split(flat, by="coin"),
        "guess": tw.mixed(tw.group(flat, probability="guess"), tw.group(flat)),
        "start": tw.mixed(tw.group(flat, when="step = 1"), tw.group(flat)),
        "fixed": tw.mixed(tw.group(flat, probability=0.3), tw.group(flat)),
    }
    gains = tw.compare(people(seed), hypotheses, [0, 10], seed=seed).shuffled()
    matters = dict(gains.select("hypothesis", pl.col("verdict").str.starts_with("the groups matter")).rows())
    assert matters == {"kind": True, "coin": False, "guess": True, "start": True, "fixed": False}
    assert gains["verdict"][-1] == "shuffling changes nothing, so it cannot tell"
    assert gains["gain"].to_list() == (gains["log_evidence"] - gains["shuffled_mean"]).to_list()


def test_a_few_users_settle_nothing():
    result = tw.compare(people(0, users=5), {"kind": tw.split(b.uniform(), by="kind")})
    assert result.shuffled("kind")["verdict"].item() == "too few users to tell"
    with pytest.raises(tw.TrailwiseError, match="from 3 to 1,000"):
        result.shuffled(shuffles=1)
