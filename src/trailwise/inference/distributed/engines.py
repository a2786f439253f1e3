"""Which engine does the work."""

from collections.abc import Iterable

from trailwise.beliefs.catalogue.links import Links
from trailwise.beliefs.catalogue.observed import Observed
from trailwise.beliefs.parameters import Tunable, nested
from trailwise.errors import require_choice
from trailwise.trails import Trails


def needs_spark(engine: str, trails: Trails, hypotheses: Iterable[Tunable]) -> bool:
    """What lives on Spark is worked on there, whatever the engine."""
    require_choice("engine", engine, ("local", "spark"))
    return engine == "spark" or trails.is_on_spark or any(map(has_table_on_spark, hypotheses))


def placed(engine: str, trails: Trails) -> Trails:
    """The trails, on Spark if that is asked for. Where only links are there, the driver counts the trails."""
    return trails.on_spark() if engine == "spark" else trails


def has_table_on_spark(hypothesis: Tunable) -> bool:
    return any(
        (isinstance(part, Links) and part.is_on_spark)
        or (isinstance(part, Observed) and part.trails is not None and part.trails.is_on_spark)
        for part in nested(hypothesis)
    )
