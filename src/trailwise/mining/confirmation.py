"""Whether a subgroup's score is more than chance, given that people differ and that many were tried."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trailwise.arrays import Integers, Words
from trailwise.engines.threads import even_blocks, run_blocks
from trailwise.mining.habits import users_for_share
from trailwise.mining.scoring import MEAN, VARIANCE, Candidate, Scorer
from trailwise.mining.shuffles import LANES, block_sizes, lane_scores, shuffle_labels, single_blocks
from trailwise.mining.tails import SMALLEST, transitions_tail
from trailwise.mining.trials import LEVEL, Trial

_MOST_SHUFFLES = 32 * LANES
_LABELS_AT_ONCE, _ROWS_AT_ONCE = 1 << 21, 1 << 26


@dataclass(frozen=True, eq=False)
class Verdict:
    candidate: Candidate
    users: int | None
    p_value: float | None
    """Corrected for the number of candidates. None if there are too few users to tell."""

    @property
    def is_significant(self) -> bool:
        return self.p_value is not None and self.p_value <= LEVEL


@dataclass(frozen=True, eq=False)
class Judge:
    scorer: Scorer
    tried: float
    """The number of candidates to correct for."""
    seed: int

    @property
    def has_enough_units(self) -> bool:
        """Whether any subgroup could pass: n users allow at most 2^n shuffles, which come in mirror pairs."""
        data = self.scorer.data
        return data.unit is None or data.unit_count - 1 >= math.log2(self.tried / LEVEL)

    @property
    def batch(self) -> int:
        """How many candidates to shuffle at once."""
        data = self.scorer.data
        return max(min(_LABELS_AT_ONCE // max(data.unit_count, 1), _ROWS_AT_ONCE // data.size, 16), 1)

    @property
    def work_of_one(self) -> float:
        """Of a candidate's first shuffles, in steps of about a nanosecond."""
        data = self.scorer.data
        by_lane = LANES * (len(data.counts) + 4 * len(data.sources))
        return 1e6 + 2 * data.size + by_lane + 20 * data.unit_count

    def may_pass(self, score: float) -> bool:
        """False if neither this score nor a lower one can be significant."""
        return self.has_enough_units and math.erfc(score / math.sqrt(2)) / 2 * self.tried <= LEVEL

    def verdicts(self, candidates: Sequence[Candidate]) -> list[Verdict]:
        """A subgroup must stand out both from random transitions and from shuffles of its users."""
        return [
            verdict
            for start, stop in even_blocks(len(candidates), self.batch)
            for verdict in self._verdicts(candidates[start:stop])
        ]

    def _verdicts(self, candidates: Sequence[Candidate]) -> list[Verdict]:
        data, sign = self.scorer.data, self.scorer.sign
        tails = [transitions_tail(c.score, c.figures[MEAN], c.figures[VARIANCE], sign) for c in candidates]
        if data.unit is None:
            return [Verdict(c, None, self._corrected(p)) for c, p in zip(candidates, tails, strict=True)]
        sizes = run_blocks(
            lambda at, _: block_sizes(data.rows, candidates[at].cover, data.unit_count),
            even_blocks(len(candidates), 1),
            "Finding the users",
        )
        most = data.trails.summary.users or 0
        users = [min(int(np.count_nonzero(each[:, 1])), most) for each in sizes]
        if not self.has_enough_units:
            return [Verdict(c, n, None) for c, n in zip(candidates, users, strict=True)]
        tails = [max(p, _rarest_shuffle(each)) for p, each in zip(tails, sizes, strict=True)]
        # First as many users as the subgroup has, and then as many as have its share of the transitions.
        for users_inside in (lambda each: single_blocks(each)[1], users_for_share):
            trials = {
                at: Trial(self.scorer, candidates[at], sizes[at], inside, tail)
                for at, tail in enumerate(tails)
                if tail * self.tried < 1 and (inside := users_inside(sizes[at])) is not None
            }
            self._decide(list(trials.values()))
            tails = [trials[at].tail if at in trials else tail for at, tail in enumerate(tails)]
        return [Verdict(c, n, self._corrected(p)) for c, n, p in zip(candidates, users, tails, strict=True)]

    def _decide(self, trials: Sequence[Trial]) -> None:
        """Double the shuffles of each trial until it cannot pass, or clearly does."""
        while trials and (done := len(trials[0].shuffled)) < _MOST_SHUFFLES:
            covers = np.stack([trial.candidate.cover for trial in trials])
            for _ in range(max(done // LANES, 1)):
                labels = self._labels(trials)
                for trial, scores in zip(trials, lane_scores(self.scorer, covers, labels), strict=True):
                    trial.shuffled = np.append(trial.shuffled, scores)
            trials = [each for each, own in zip(trials, labels, strict=True) if each.judge(own, self.tried)]

    def _labels(self, trials: Sequence[Trial]) -> Words:
        """The next shuffles of each trial. They do not depend on which others are shuffled with it."""
        labels = np.empty((len(trials), *trials[0].sizes.shape), np.uint64)

        def shuffle(at: int, _: int) -> None:
            trial = trials[at]
            name = f"{self.seed} {len(trial.shuffled)} {trial.candidate.description}".encode(errors="replace")
            seed = int.from_bytes(hashlib.blake2b(name, digest_size=7).digest())
            shuffle_labels(trial.sizes, trial.inside, seed, labels[at])

        run_blocks(shuffle, even_blocks(len(trials), 1), "Shuffling")
        return labels

    def _corrected(self, tail: float) -> float:
        return min(max(tail, SMALLEST) * self.tried, 1.0)


def _rarest_shuffle(sizes: Integers) -> float:
    """The chance of the observed labels themselves, which no p-value can be below."""
    outside, inside = single_blocks(sizes)
    orders = math.lgamma(inside + outside + 1) - math.lgamma(inside + 1) - math.lgamma(outside + 1)
    # Against all the data, a subgroup and the rest score alike.
    mirrors = 2 if inside == outside else 1
    return mirrors * math.exp(-orders - (len(sizes) - inside - outside) * math.log(2))
