"""Shuffled labels on Spark. A block deals its own sources' labels, by lots that all blocks agree on."""

from functools import partial

import polars as pl

from trailwise.engines.spark import to_polars
from trailwise.inference.backends import Settings
from trailwise.inference.distributed.inputs import SparkInputs
from trailwise.inference.distributed.remote import RemoteBlocks, RemoteFamily
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.groups.membership import label_columns
from trailwise.inference.groups.permutations import NO_LABELS, Permutations
from trailwise.inference.groups.shuffles import Shuffles


def shuffled(inputs: SparkInputs, hypothesis: Mixed | Split, settings: Settings, count: int) -> Shuffles:
    """For a portable hypothesis without parameters. Each shuffle is a hypothesis on the same blocks."""
    labels = label_columns(hypothesis, inputs.trails) or NO_LABELS
    names = {f"label_{place}": name for place, name in enumerate(labels)}
    columns, is_per_user = dict(zip(names, labels.values(), strict=True)), True
    with inputs:
        if inputs.trails.summary.users is not None:
            columns["user"] = pl.col("user")
        dealing, tables = inputs.deal(columns, [hypothesis], width=8 * count, by_count=True)
        if "user" in columns:
            owners = inputs.tally(columns).select("user", *names).distinct()
            changes = to_polars(owners.selectExpr("count(*) > count(DISTINCT user)"), "Counting users")
            is_per_user = not changes.item()
        hypotheses = {f"shuffle {number}": hypothesis for number in range(count)}
        tallies = partial(_dealt, names, is_per_user, list(hypotheses), settings.seed)
        remote = RemoteBlocks(
            inputs, (dealing.whole(inputs.outline, "shuffles"), tables), hypotheses, tallies, settings
        )

        def log_evidence(name: str) -> float:
            return settings.kappas.curve(RemoteFamily(remote, name, hypothesis).at({}).evidence).log_evidence

        with remote.blocks.cached():
            return Shuffles(
                remote.together([partial(log_evidence, name) for name in hypotheses]), is_per_user
            )


def _dealt(
    names: dict[str, str], is_per_user: bool, shuffles: list[str], seed: int, tally: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    permutations = Permutations.of_rows(tally.rename(names), list(names.values()), is_per_user)
    return dict(zip(shuffles, permutations.tallies(len(shuffles), seed), strict=True))
