"""The thesis's sampled null for one subgroup, as a check on the exact moments."""

import numpy as np

from trailwise.arrays import Floats, Integers
from trailwise.engines.compiling import kernel
from trailwise.engines.threads import even_blocks, run_blocks
from trailwise.errors import LimitError
from trailwise.mining.distances import gain, row_distance
from trailwise.mining.scoring import Scorer

MOST_SAMPLES, MOST_PER_SOURCE = 1_000_000, 10**9
_CELLS_AT_ONCE = 1 << 21
_RESAMPLES, _MOST_FOR_SHAPIRO = 1000, 5000


def sampled_distances(scorer: Scorer, counts: Integers, samples: int, seed: int) -> Floats:
    """Each sample takes as many of each source's transitions as the subgroup has, without replacement."""
    data, sizes = scorer.data, scorer.data.by_source(counts)
    if samples > MOST_SAMPLES or scorer.null.totals.max() >= MOST_PER_SOURCE:
        raise LimitError(
            f"The sampled null takes up to {MOST_SAMPLES:,} samples, of states with fewer than "
            f"{MOST_PER_SOURCE:,} transitions. Ask for fewer samples, or rely on the exact score."
        )
    ends = data.rows.cell_ends

    def of_sources(first: int, last: int) -> Floats:
        rng, distances = np.random.default_rng([seed, first]), np.zeros(samples)
        for source in first + np.flatnonzero(sizes[first:last]):
            cells = slice(ends[source], ends[source + 1])
            for start, stop in even_blocks(samples, _CELLS_AT_ONCE // (cells.stop - cells.start) + 1):
                drawn = rng.multivariate_hypergeometric(data.counts[cells], sizes[source], stop - start)
                distances[start:stop] += _row_distances(scorer.null.kind, drawn, scorer.null.shares[cells])
        return distances

    distances: Floats = np.sum(run_blocks(of_sources, scorer.blocks, "Sampling the null"), axis=0)
    return distances


def sampled_figures(distances: Floats, distance: float, sign: int, seed: int) -> dict[str, float | None]:
    """The score by these samples, its bootstrap error, Shapiro and Wilk's test, and the empirical p-value."""
    from scipy import stats

    rng, slack = np.random.default_rng(seed), 1e-9 * max(distance, 1)

    def score(samples: Floats) -> float:
        deviation = samples.std(ddof=1)
        return float(sign * (distance - samples.mean()) / deviation) if deviation > slack else 0.0

    resampled = [score(rng.choice(distances, len(distances))) for _ in range(_RESAMPLES)]
    tested = distances[:_MOST_FOR_SHAPIRO]
    reached = np.count_nonzero(sign * (distances - distance) >= -slack)
    return {
        "null_mean": float(distances.mean()),
        "null_deviation": float(distances.std(ddof=1)),
        "score": score(distances),
        "score_error": float(np.std(resampled, ddof=1)),
        "normality_p_value": float(stats.shapiro(tested).pvalue) if np.ptp(tested) > slack else None,
        "empirical_p_value": (reached + 1) / (len(distances) + 1),
    }


@kernel
def _row_distances(kind: int, drawn: Integers, shares: Floats) -> Floats:
    distances, w = np.empty(len(drawn)), float(drawn[0].sum())
    for sample in range(len(drawn)):
        gains = 0.0
        for cell in range(len(shares)):
            gains += gain(kind, float(drawn[sample, cell]), w * shares[cell])
        distances[sample] = row_distance(kind, gains, w)
    return distances
