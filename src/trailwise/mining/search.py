"""Scoring conjunctions of selectors, a level of depth at a time, and listing them from the best down."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trailwise.arrays import Codes, Floats, Words
from trailwise.engines.progress import stage
from trailwise.errors import LimitError
from trailwise.mining.scoring import SIZE, Candidate, Scoring
from trailwise.mining.selectors import Selectors

MOST_DEPTH, MOST_CANDIDATES = 10, 2_000_000
MOST_WORK = 6e10
"""For one level, or for all the confirming, in steps of about a nanosecond."""
BEAM = 100
IMPROVEMENT = 0.1


@dataclass(frozen=True, eq=False)
class Level:
    """The candidates with one number of selectors that are large enough."""

    candidates: Codes
    """A line of rising selectors for each."""
    figures: Floats
    scores: Floats
    inherited: Floats
    """The best score among the generalisations that were scored."""


@dataclass(frozen=True, eq=False)
class Search:
    scorer: Scoring
    selectors: Selectors
    levels: list[Level]
    beams: dict[int, int]
    """For each depth that was not searched in full, how many subgroups were extended to reach it."""

    @classmethod
    def run(
        cls, scorer: Scoring, selectors: Selectors, depth: int, min_size: int, beam: int | None
    ) -> "Search":
        search = cls(scorer, selectors, [], {})
        candidates = np.arange(len(selectors.conditions), dtype=np.int32)[:, None]
        inherited = np.full(len(candidates), -np.inf)
        depth = min(depth, int(selectors.families[-1]) + 1)
        if depth > MOST_DEPTH:
            raise LimitError(f"depth is past the limit of {MOST_DEPTH}. Few descriptions need more than 3.")
        while len(candidates):
            with stage(f"Depth {candidates.shape[1]}"):
                figures = scorer.figures(selectors.covers, candidates)
            kept = (figures[:, SIZE] >= min_size) & (figures[:, SIZE] < scorer.transitions)
            figures = figures[kept]
            search.levels.append(Level(candidates[kept], figures, scorer.scores(figures), inherited[kept]))
            if len(search.levels) == depth or not kept.any():
                break
            candidates, inherited = search._extensions(beam)
        return search

    @property
    def scored(self) -> int:
        return sum(len(level.scores) for level in self.levels)

    @property
    def tried(self) -> float:
        """The number to correct for. A beam is drawn to high scores, so all that it passed by count too."""
        ways = np.ones(1)
        for size in np.bincount(self.selectors.families[self.levels[0].candidates[:, 0]]):
            ways = np.convolve(ways, [1, size])[: len(self.levels) + 1]
        sizes = [ways[at] if at in self.beams else len(each.scores) for at, each in enumerate(self.levels, 1)]
        return float(sum(sizes))

    def best_first(self) -> Iterator[Candidate]:
        """Without those that fail to beat a generalisation by a tenth, or repeat a simpler one's rows."""
        scores = np.concatenate([level.scores for level in self.levels])
        sizes = np.concatenate([level.figures[:, SIZE] for level in self.levels])
        is_gain = np.concatenate([_beats(level.scores, level.inherited) for level in self.levels])
        starts = np.cumsum([0, *(len(level.scores) for level in self.levels)])
        # Equal rows give equal figures, so they are neighbours here, the simplest first.
        order = np.lexsort((-sizes, -scores))
        scores, sizes = scores[order], sizes[order]
        runs = np.append(0, np.cumsum((scores[1:] != scores[:-1]) | (sizes[1:] != sizes[:-1])))

        def located(at: int) -> tuple[Level, int]:
            depth = int(np.searchsorted(starts, order[at], side="right")) - 1
            return self.levels[depth], order[at] - starts[depth]

        def cover(at: int) -> Words:
            level, place = located(at)
            return self.selectors.cover(level.candidates[place])

        seen, compared = set[int](), 0
        for at in map(int, np.flatnonzero(is_gain[order])):
            if (first := int(np.searchsorted(runs, runs[at]))) >= compared:
                seen, compared = set(), first
            seen.update(hash(cover(earlier).tobytes()) for earlier in range(compared, at))
            own, compared, (level, place) = cover(at), at, located(at)
            candidate, score = level.candidates[place], float(scores[at])
            if seen and hash(own.tobytes()) in seen:
                continue
            if len(candidate) - 1 not in self.beams or _beats(score, self._best_generalisation(candidate)):
                yield Candidate(
                    self.selectors.describe(candidate), own, level.figures[place], score, candidate
                )

    def _best_generalisation(self, candidate: Codes) -> float:
        """A beam scores only some generalisations on its way."""
        parts = (np.array(list(combinations(candidate, size))) for size in range(1, len(candidate)))
        figures = np.concatenate([self.scorer.figures(self.selectors.covers, each) for each in parts])
        return float(self.scorer.scores(figures).max())

    def _extensions(self, beam: int | None) -> tuple[Codes, Floats]:
        """The next level's candidates, and what each inherits."""
        level, families, depth = self.levels[-1], self.selectors.families, len(self.levels) + 1
        singles = self.levels[0].candidates[:, 0]
        room = min(MOST_CANDIDATES, int(MOST_WORK / self.scorer.work_of_one))
        # To make each set once, a full search only adds selectors of later families.
        later = np.searchsorted(families[singles], families[level.candidates[:, -1]], side="right")
        widths = len(singles) - later
        is_full = not self.beams and widths.sum() <= room and (beam is None or beam >= len(widths))
        if is_full:
            parents = np.repeat(np.arange(len(widths)), widths)
            added = singles[np.arange(len(parents)) - np.repeat(widths.cumsum() - widths - later, widths)]
            candidates = np.column_stack([level.candidates[parents], added])
        else:
            width = min(beam or min(BEAM, max(room // len(singles), 1)), len(widths))
            if width * len(singles) > room:
                raise LimitError(
                    f"Depth {depth} needs {width * len(singles):,} candidates, past the limit of {room:,} "
                    "for these trails. Lower beam or depth, or name fewer attributes."
                )
            self.beams[depth] = width
            # A subgroup that only repeats its generalisation would crowd out the others.
            best = np.lexsort((-level.scores, ~_beats(level.scores, level.inherited)))[:width]
            pairs = [np.repeat(level.candidates[best], len(singles), axis=0), np.tile(singles, width)]
            candidates = np.unique(np.sort(np.column_stack(pairs), axis=1), axis=0)
            candidates = candidates[(np.diff(families[candidates], axis=1) > 0).all(axis=1)]

        # A set's key is the sum of a random word for each selector, so a parent's is one subtraction away.
        words = np.random.default_rng(0).integers(2**64, size=len(families), dtype=np.uint64)
        known, keys = words[level.candidates].sum(axis=1), words[candidates].sum(axis=1)
        order = known.argsort()
        known, best_scores = known[order], np.maximum(level.scores, level.inherited)[order]
        inherited, kept = np.full(len(candidates), -np.inf), np.ones(len(candidates), np.bool_)
        for dropped in candidates.T:
            at = np.searchsorted(known, keys - words[dropped]) % len(known)
            is_known = known[at] == keys - words[dropped]
            inherited = np.maximum(inherited, np.where(is_known, best_scores[at], -np.inf))
            # In a full search, a parent is missing only if it is too small.
            kept &= is_known | (not is_full)
        return candidates[kept], inherited[kept]


def _beats(scores: Floats | float, inherited: Floats | float) -> np.ndarray:
    return np.asarray(scores > np.multiply(inherited, 1 + IMPROVEMENT * np.sign(inherited)))
