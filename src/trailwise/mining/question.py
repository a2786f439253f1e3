"""What a search for subgroups asks."""

from dataclasses import dataclass

from trailwise.arrays import Floats
from trailwise.beliefs import Belief
from trailwise.mining.distances import DISTANCES
from trailwise.mining.ledger import Ledger
from trailwise.mining.null import null_model
from trailwise.mining.scoring import Scorer


@dataclass(frozen=True)
class Question:
    """What subgroups are measured against, and how."""

    against: Belief | None
    direction: str
    distance: str
    seed: int

    def scorer(self, ledger: Ledger, shares: Floats | None = None) -> Scorer:
        """`shares` are the belief's probabilities of the ledger's cells, if they are known."""
        null = null_model(
            ledger, self.against if shares is None else shares, DISTANCES.index(self.distance), self.seed
        )
        return Scorer(ledger, null, self.sign)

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
