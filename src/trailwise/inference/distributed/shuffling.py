"""Shuffled labels on Spark. A block deals its own sources' labels, by lots that all blocks agree on."""

from functools import partial

import polars as pl

from trailwise.engines.spark import to_polars
from trailwise.inference.benches import Terms
from trailwise.inference.distributed.cargo import Cargo
from trailwise.inference.distributed.spread import RemoteFamily, Spread
from trailwise.inference.groups.deck import NO_LABELS, Deck
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.groups.membership import label_columns
from trailwise.inference.groups.shuffles import Shuffles


def shuffled(cargo: Cargo, hypothesis: Mixed | Split, terms: Terms, count: int) -> Shuffles:
    """For a portable hypothesis without parameters. Each shuffle is a hypothesis of one spread."""
    labels = label_columns(hypothesis, cargo.trails) or NO_LABELS
    names = {f"label_{place}": name for place, name in enumerate(labels)}
    columns, is_per_user = dict(zip(names, labels.values(), strict=True)), True
    with cargo:
        if cargo.trails.summary.users is not None:
            columns["user"] = pl.col("user")
        dealing, tables = cargo.deal(columns, [hypothesis], width=8 * count, by_count=True)
        if "user" in columns:
            owners = cargo.tally(columns).select("user", *names).distinct()
            changes = to_polars(owners.selectExpr("count(*) > count(DISTINCT user)"), "Counting users")
            is_per_user = not changes.item()
        hypotheses = {f"shuffle {number}": hypothesis for number in range(count)}
        tallies = partial(_dealt, names, is_per_user, list(hypotheses), terms.seed)
        spread = Spread(cargo, (dealing.whole(cargo.outline, "shuffles"), tables), hypotheses, tallies, terms)

        def log_evidence(name: str) -> float:
            return terms.kappas.curve(RemoteFamily(spread, name, hypothesis).at({}).evidence).log_evidence

        with spread.blocks.cached():
            return Shuffles(
                spread.together([partial(log_evidence, name) for name in hypotheses]), is_per_user
            )


def _dealt(
    names: dict[str, str], is_per_user: bool, shuffles: list[str], seed: int, tally: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    deck = Deck.of_rows(tally.rename(names), list(names.values()), is_per_user)
    return dict(zip(shuffles, deck.deals(len(shuffles), seed), strict=True))
