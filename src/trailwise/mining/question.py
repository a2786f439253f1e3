"""What a search for subgroups asks."""

from dataclasses import dataclass

from trailwise.arrays import Floats
from trailwise.beliefs import Belief
from trailwise.mining.distances import DISTANCES
from trailwise.mining.null import null_model
from trailwise.mining.scoring import Scorer
from trailwise.mining.sorted_rows import SortedRows


@dataclass(frozen=True)
class Question:
    """What subgroups are measured against, and how."""

    against: Belief | None
    direction: str
    distance: str
    seed: int

    def scorer(self, data: SortedRows, shares: Floats | None = None) -> Scorer:
        """`shares` are the belief's probabilities of the observed cells, if they are known."""
        null = null_model(
            data, self.against if shares is None else shares, DISTANCES.index(self.distance), self.seed
        )
        return Scorer(data, null, self.sign)

    @property
    def sign(self) -> int:
        return 1 if self.direction == "contradict" else -1

    @property
    def claim(self) -> str:
        """What is said of a significant subgroup."""
        if self.against is None:
            return (
                "moves differently" if self.direction == "contradict" else "moves more typically than others"
            )
        return (
            f"{'contradicts' if self.direction == 'contradict' else 'matches'} the belief more than others do"
        )
