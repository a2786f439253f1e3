"""`subgroups`: trails in, the descriptions of those who move differently out."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

from trailwise.beliefs import Belief
from trailwise.engines.progress import stage
from trailwise.errors import BeliefError, InputError, LimitError, require_choice, require_whole
from trailwise.mining.confirmation import Judge, Verdict
from trailwise.mining.distances import DISTANCES
from trailwise.mining.engines import engine_for
from trailwise.mining.findings import Findings
from trailwise.mining.question import Question
from trailwise.mining.result import Subgroups
from trailwise.mining.scoring import Candidate
from trailwise.mining.search import MOST_WORK, Search
from trailwise.mining.selectors import SelectorOptions, make_selectors
from trailwise.trails import Trails, require_trails

MIN_SIZE, MOST_TOP = 30, 10_000


def subgroups(
    trails: Trails,
    attributes: Iterable[str] | None = None,
    exclude: Iterable[str] | None = None,
    depth: int = 2,
    top: int = 10,
    against: Belief | None = None,
    direction: str = "contradict",
    distance: str = "total_variation",
    engine: str = "local",
    seed: int = 0,
    *,
    selectors: Iterable[str] | None = None,
    min_size: int | None = None,
    beam: int | None = None,
) -> Subgroups:
    """Find the subgroups of the transitions that move differently from all, or that contradict a belief.

    For a subgroup with counts g and row sums w, and reference rows p,

        distance = sum over i, j of |g[i, j] - w[i] * p[i, j]|

    Its score says by how many standard deviations that exceeds the distance of random transitions with the
    same w. The best are then tested by shuffling users. `p_value` is corrected for the number of candidates.

    - `attributes` are the columns that descriptions may use: by default the trails' own, and hour, weekday
      and month, without those in `exclude`. `selectors` are SQL conditions of your own.
    - `depth` is the most selectors in a description, and `top` the most rows in the table.
    - `against` is a belief to take as the reference, and `direction` is "contradict" or "match".
    - `distance` is "total_variation", "kl" or "hellinger".
    - `min_size` is the fewest transitions in a subgroup: by default 30, or 1% of all if that is fewer.
    - `beam` extends only so many of the best subgroups at each depth. By default all are, if time allows.
    - `engine` is "local", or "spark" to score on a cluster, where users are shuffled in a sample of them.

    >>> from trailwise.datasets import two_chains
    >>> subgroups(two_chains(noise=3)).table["description"][0]
    "A = 'A1' AND B = 'B1'"
    """
    require_trails("subgroups", trails)
    require_choice("direction", direction, ["contradict", "match"])
    require_choice("distance", distance, DISTANCES)
    depth, top = require_whole("depth", depth, 1), require_whole("top", top, 1)
    if top > MOST_TOP:
        raise LimitError(f"top is {top:,}, past the limit of {MOST_TOP:,}. Ask for fewer.")
    beam = None if beam is None else require_whole("beam", beam, 1)
    min_size = None if min_size is None else require_whole("min_size", min_size, 1)
    if against is not None and not isinstance(against, Belief):
        raise BeliefError(
            f"against is {against!r:.100}, but must be one belief with fixed numbers and no groups, such as "
            "b.near(sigma='500m')."
        )
    if isinstance(attributes, Belief):
        raise InputError("The second argument of subgroups names columns. Pass a belief as against=.")
    question = Question(against, direction, distance, require_whole("seed", seed, 0))
    options = SelectorOptions.of(trails, attributes, exclude, selectors)
    with stage("Finding subgroups"), engine_for(trails, question, engine) as runner:
        trails = runner.trails
        transitions = trails.summary.transitions
        min_size = min_size or min(MIN_SIZE, max(transitions // 100, 1))
        made = make_selectors(runner.data, options, math.ceil(min_size * runner.share))
        search = Search.run(runner.scoring(made), made, depth, min_size, beam)
        if not search.scored:
            raise InputError(
                f"No selector covers at least {min_size:,} of the {transitions:,} transitions without "
                "covering them all. Lower min_size, or use other attributes or selectors."
            )
        notes = [
            f"Depth {at} was not searched in full: a beam extended the best {width:,} of depth {at - 1}."
            for at, width in search.beams.items()
        ]
        judge = runner.judge(search.tried)
        verdicts = _leaders(judge, search.best_first(), top, notes)
        return Findings(question, trails, judge, verdicts, engine).result(
            runner, made.attributes, [*notes, *made.notes]
        )


def _leaders(judge: Judge, candidates: Iterator[Candidate], top: int, notes: list[str]) -> list[Verdict]:
    """The significant subgroups, and then the others. Noise can outscore a real effect, so go on past it."""
    passed, failed, tested = list[Verdict](), list[Verdict](), 0
    most = max(top, int(MOST_WORK / judge.work_of_one))
    with stage("Confirming"):
        while batch := list(islice(candidates, min(judge.batch, max(top - len(passed), tested // 2)))):
            for verdict in judge.verdicts(batch):
                (passed if verdict.is_significant else failed).append(verdict)
            tested += len(batch)
            del failed[top:]
            if len(passed) >= top or (tested >= top and not judge.may_pass(batch[-1].score)):
                break
            if tested >= most:
                notes.append(
                    f"Only the {tested:,} best scores were tested, down to {batch[-1].score:.1f}. To look "
                    "further, name fewer attributes or lower the depth."
                )
                break
    return [*passed, *failed][:top]
