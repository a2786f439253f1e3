"""A log of points in shares. Each user stays whole, since cleaning looks along the tracks."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes
from trailwise.errors import LimitError
from trailwise.geo.coordinates import degrees
from trailwise.geo.tracks import Cleaning
from trailwise.tables.ids import natural_order
from trailwise.tables.room import room
from trailwise.trails.accumulator import Accumulator
from trailwise.trails.coding import EMPTY, Index, places, recode
from trailwise.trails.fixes import NUMBERS, Fixes, cleaned_fixes, require_stops
from trailwise.trails.linking import Cuts
from trailwise.trails.logs import Log
from trailwise.trails.origin import ROW, Observation
from trailwise.trails.placing import EXAMPLES, Placing
from trailwise.trails.shares.dealers import Dealer, Store
from trailwise.trails.shares.dealing import Dealings
from trailwise.trails.shares.partitioning import Partitioning
from trailwise.trails.shares.reading import Linking, Reading
from trailwise.trails.states import UNKNOWN


@dataclass(frozen=True, kw_only=True)
class PointReading(Reading):
    """Rows are dealt with their coordinates. A stop's state is not known before its track is."""

    placing: Placing

    @property
    def ends(self) -> tuple[str, ...]:
        return ()

    def records(self, chunk: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int], NDArray[np.int64] | None]:
        numbers = (
            pl.Series(f"\0{keyword}", degrees(self.table, chunk[column], chunk[ROW], keyword))
            for keyword, column in self.table.found.items()
            if keyword in NUMBERS
        )
        rows, left_out, _ = super().records(chunk.with_columns(numbers))
        lat, lon = self.placing.in_degrees(
            rows["\0lat"].to_numpy(), rows["\0lon"].to_numpy(), self.table.excerpt(rows[ROW]).place
        )
        return rows.with_columns(pl.Series("\0lat", lat), pl.Series("\0lon", lon)), left_out, None

    def _cells(self, chunk: pl.DataFrame, keyword: str) -> pl.Series:
        return chunk[f"\0{keyword}"].fill_nan(None) if keyword in NUMBERS else super()._cells(chunk, keyword)

    def _places(self, rows: pl.DataFrame, states: Index) -> dict[str, pl.Series]:
        return {keyword: rows[f"\0{keyword}"] for keyword in NUMBERS if keyword in self.table.found}


@dataclass(frozen=True, kw_only=True)
class _PointLinking(Linking):
    cuts: Cuts
    placing: Placing
    cleaning: Cleaning
    index: Index = field(default_factory=Index.empty)

    def located(self, log: Log, rows: pl.DataFrame) -> tuple[Fixes, Codes, pl.Series]:
        """The cleaned fixes, the place of each among some ids of the space, and those ids."""
        numbers = {keyword: rows[keyword].to_numpy(writable=True) for keyword in NUMBERS if keyword in rows}
        # Cleaning marks what it drops in the codes of the users.
        codes = {keyword: each.copy() for keyword, each in log.codes.items()}
        fixes = cleaned_fixes(
            self.table, replace(log, codes=codes, numbers=numbers), self.cleaning, self.placing.skips
        )
        state, found = self.placing.space.locate(*fixes.kept_points(), neighbours=False)
        return fixes, state, found.to_series()

    def _linked(self, number: int, log: Log, rows: pl.DataFrame, states: pl.DataFrame) -> Observation:
        fixes, state, ids = self.located(log, rows)
        new = self.index.find(ids)
        recode(state, np.where(new == EMPTY, np.int32(UNKNOWN), new))
        return fixes.linked(self.table.name, state, states, self.cuts, is_share=True)


class _Visits(NamedTuple):
    """What some shares show of the states."""

    seen: pl.DataFrame
    """Each id with its first row."""
    examples: pl.DataFrame
    """The first points."""
    fixes: Counter[str]
    """How many are kept, and how many are on the way between stops."""

    @classmethod
    def of(cls, linking: _PointLinking, rows: pl.DataFrame) -> "_Visits":
        fixes, state, ids = linking.located(linking.log(rows), rows)
        firsts = pl.Series(state).arg_unique().to_numpy()
        firsts = firsts[state[firsts] != EMPTY]
        seen = pl.DataFrame({"id": ids.gather(state[firsts]) + "", ROW: rows[ROW].gather(firsts)})
        known = np.flatnonzero(~np.isnan(fixes.lat))[:EXAMPLES]
        examples = pl.DataFrame({"lat": fixes.lat[known], "lon": fixes.lon[known], ROW: rows[ROW][known]})
        return cls(seen, examples, Counter(kept=fixes.kept, passing=fixes.passing))

    @classmethod
    def merged(cls, parts: list["_Visits"]) -> "_Visits":
        seen = [pl.DataFrame(schema={"id": pl.String, ROW: pl.Int64}), *(part.seen for part in parts)]
        examples = [pl.DataFrame(schema={ROW: pl.Int64}), *(part.examples for part in parts)]
        return cls(
            pl.concat(seen).group_by("id").min(),
            pl.concat(examples, how="diagonal").sort(ROW).head(EXAMPLES),
            sum((part.fixes for part in parts), Counter()),
        )


class PointDealings(Dealings):
    """The states are found in the shares of the first dealing."""

    def __init__(
        self, dealer: Dealer, reading: PointReading, cleaning: Cleaning, attributes: dict[str, str]
    ) -> None:
        super().__init__(dealer, reading, reading.placing, attributes)
        self._placing, self._cleaning = reading.placing, cleaning
        self._states: pl.DataFrame | None = None

    @cached_property
    def states(self) -> pl.DataFrame:
        self.dealing((), by_user=False)
        assert self._states is not None
        return self._states

    def _partitioning(self) -> Partitioning:
        partitioning = super()._partitioning().with_whole_users()
        if partitioning.busiest > (most := room(are_points=True)):
            raise LimitError(
                f"One user of {self.plain.table.name} has about {partitioning.busiest:,} points, and this "
                f"machine has room for {most:,} of each. Name a finer unit, such as the trip, with user=."
            )
        return partitioning

    def _state_index(self) -> Index:
        return Index.empty()

    def _linking(self, store: Store, partitioning: Partitioning) -> Linking:
        table, cuts, nobody = self.plain.table, self.plain.cuts, pl.Series(dtype=pl.String)
        assert cuts is not None
        linking = _PointLinking(
            table, 0, self.times, True, nobody, cuts=cuts, placing=self._placing, cleaning=self._cleaning
        )
        if self._states is None:
            accumulator = Accumulator(_Visits.merged, lambda visits: len(visits.seen) + len(visits.examples))
            store.run(lambda _, rows: accumulator.add(_Visits.of(linking, rows)))
            self._states = self._visited(accumulator.merged())
        return replace(linking, states=len(self._states), index=Index(self._states.to_series()))

    def _visited(self, visits: _Visits) -> pl.DataFrame:
        table, seen, examples = self.plain.table, visits.seen.sort(ROW), visits.examples
        require_stops(self._cleaning, visits.fixes["kept"], visits.fixes["passing"])
        if seen.is_empty() and len(examples):
            lat, lon = examples["lat"].to_numpy(), examples["lon"].to_numpy()
            raise self._placing.all_outside(lat, lon, table.place(examples[ROW][0]))
        ids = seen["id"].gather(natural_order(seen["id"]))
        return self._placing.place([places(seen["id"], ids)], ids, table.excerpt(seen[ROW]).place)
