"""`tw.evidence` against pytrails, on the same matrices in one run.

python benchmarks/evidence.py [SEED]

Without a seed, each run draws new inputs.
"""

import secrets
import sys

import numpy as np
from _timing import timed
from pytrails.hyptrails.markovchain import MarkovChain
from scipy import sparse

import trailwise as tw
from trailwise.engines.threads import thread_count

KAPPAS = 10.0 ** np.arange(10)
COUNTS = {
    "Zipf(2)": (lambda rng, cells: rng.zipf(2, cells), 100),
    "1 to 99": (lambda rng, cells: rng.integers(1, 100, cells), 30),
}
# States, links in the belief, and the share of the links that was observed.
SHAPES = [
    (4_600, 120_000, 1 / 3),
    (2_000, 42_000, 1),
    (100_000, 6_000_000, 1 / 2),
    (1_000_000, 3_000_000, 1),
    (50_000, 8_200_000, 1),
    (500_000, 16_000_000, 1 / 2),
]


def matrices(rng, states, links, observed, draw_counts):
    """A belief over links with uneven degrees, and counts on some of them and on 2% of cells beside them."""
    degrees = rng.lognormal(0, 0.8, states)
    sources = np.repeat(np.arange(states, dtype=np.int32), rng.multinomial(links, degrees / degrees.sum()))
    targets = rng.integers(0, states, links, dtype=np.int32)
    belief = sparse.csr_matrix((rng.random(links), (sources, targets)), shape=(states, states))
    targets = np.where(rng.random(links) < 0.02, rng.permutation(targets), targets)
    seen = rng.random(links) < observed
    counts = sparse.csr_matrix((np.ones(seen.sum()), (sources[seen], targets[seen])), shape=belief.shape)
    counts.data = draw_counts(rng, counts.nnz).astype(np.float64)
    return counts, belief


def measure(counts, belief):
    """Both sides' times. pytrails is handed normalised rows for free; trailwise normalises them itself."""
    sums = np.asarray(belief.sum(axis=1)).ravel()
    normalised = belief.copy()
    normalised.data /= np.repeat(sums, np.diff(belief.indptr))
    small = counts.nnz < 1e6
    theirs, _, expected = timed(
        lambda: [MarkovChain.marginal_likelihood(counts, normalised * kappa) for kappa in KAPPAS],
        15 if small else 1,
    )
    tw.evidence(counts, belief, KAPPAS)
    ours, _, found = timed(lambda: tw.evidence(counts, belief, KAPPAS), 1001 if small else 9)
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    return theirs, ours


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else secrets.randbelow(10**6)
    rng = np.random.default_rng(seed)
    print(f"Ten kappas, {thread_count()} threads, seed {seed}\n")
    print("| Counts | States | Observed cells | Belief cells | pytrails | trailwise | Ratio | Target |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    missed = False
    for name, (draw_counts, target) in COUNTS.items():
        for shape in SHAPES:
            counts, belief = matrices(rng, *shape, draw_counts)
            theirs, ours = measure(counts, belief)
            missed |= theirs < target * ours
            print(
                f"| {name} | {shape[0]:,} | {counts.nnz:,} | {belief.nnz:,} | {theirs * 1e3:,.0f} ms "
                f"| {ours * 1e3:,.2f} ms | {theirs / ours:.0f}x | {target}x |"
            )
    sys.exit("A target was missed." if missed else 0)


if __name__ == "__main__":
    main()
