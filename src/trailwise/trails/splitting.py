"""Dealing users into two halves."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Words
from trailwise.errors import InputError
from trailwise.trails.coding import lots, require_seed
from trailwise.trails.origin import SPREAD, USER
from trailwise.trails.plan import Column, Plan
from trailwise.trails.ranks import value_at


def halves(plan: Plan, fraction: float, seed: int) -> tuple[Plan, Plan]:
    """The users with the lowest lots, and the others. Neither half is empty."""
    if not isinstance(fraction, Real) or not 0 < fraction < 1:
        raise InputError(f"fraction is {fraction!r:.100}, but must be between 0 and 1, such as 0.5.")
    require_seed(seed)

    def last_rank(users: int) -> int:
        if users == 1:
            raise InputError("split deals out users, and these trails have only one. Name more with user=.")
        return min(max(round(fraction * users), 1), users - 1) - 1

    first = (_by_threshold if plan.origin.dealt else _by_list)(plan, seed, last_rank)
    is_first = first.make
    return plan.keep(first, "split"), plan.keep(replace(first, make=lambda frame: ~is_first(frame)), "split")


def user_lots(frame: pl.DataFrame, seed: int) -> pl.Series:
    """For each transition of a block, the lot of its user."""
    firsts = frame[USER].arg_unique()
    users = frame[USER].gather(firsts).to_numpy()
    drawn = np.zeros(users.max(initial=0) + 1, np.uint64)
    drawn[users] = lots(frame["user"].gather(firsts), seed)
    return pl.Series(drawn).gather(frame[USER])


def _by_list(plan: Plan, seed: int, last_rank: Callable[[int], int]) -> Column:
    drawn: list[pl.Series] = []

    def is_first(frame: pl.DataFrame) -> pl.Series:
        if not drawn:
            ids, users = plan.origin.observed.users, frame[USER].unique().to_numpy()
            assert ids is not None
            chosen = np.zeros(len(ids), np.bool_)
            chosen[users[np.argsort(lots(ids.gather(users), seed))[: last_rank(len(users)) + 1]]] = True
            drawn.append(pl.Series(chosen))
        return drawn[0].gather(frame[USER])

    return Column((USER,), is_first, needs_all="split")


def _by_threshold(plan: Plan, seed: int, last_rank: Callable[[int], int]) -> Column:
    """Where no list of all users exists, one lot parts the halves."""
    highest: list[int] = []

    def over_lots(task: Callable[[Words], Any]) -> list[Any]:
        def of_share(frame: pl.DataFrame) -> tuple[Any, list[str]]:
            users = frame[frame[USER].arg_unique()]
            ids, is_spread = users["user"], users[SPREAD].is_not_null()
            return task(lots(ids.filter(~is_spread), seed)), ids.filter(is_spread).to_list()

        shares = plan.run([USER, "user", SPREAD], of_share).results
        spread = pl.Series(list({user for _, users in shares for user in users}), dtype=pl.String)
        return [*(result for result, _ in shares), task(lots(spread, seed))]

    def prepare() -> None:
        if not highest:
            highest.append(value_at(over_lots, last_rank))

    return Column((USER, "user"), lambda frame: user_lots(frame, seed) <= highest[0], prepare=prepare)
