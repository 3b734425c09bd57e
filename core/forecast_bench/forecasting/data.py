"""The user's series with the steps to forecast after them, and their names and stamps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats, Ints, Texts
from forecast_bench.errors import InputError
from forecast_bench.hierarchies.aggregation import aggregate
from forecast_bench.hierarchies.structure import Hierarchy
from forecast_bench.panel import Future, Panel
from forecast_bench.reading.future import extended
from forecast_bench.reading.read import Reading


@dataclass(frozen=True, eq=False)
class ForecastData:
    panel: Panel  # each series ends with `steps` gaps, where the known covariates are given
    steps: int
    keys: pd.DataFrame  # a row a series, with the columns that name it in the output
    shifts: Ints | None  # [series], microseconds from the clock to a series' own stamps
    timezone: str | None
    periods: Texts | None  # [tick], the names of fiscal periods, which stand in for their stamps
    planned: int  # steps for which the known covariates were given; after them they do not change
    hierarchy: Hierarchy | None = None
    prices: Panel | None = None  # if `panel` holds their returns; later prices continue these
    given_totals: Sequence[str] = ()  # ids of the rows that were totals; a short file cannot tell

    @classmethod
    def of(cls, reading: Reading, steps: int, needed: int) -> ForecastData:
        dataset, keys = extended(reading, steps, needed), pd.DataFrame(dict(reading.keys))
        panel = dataset.panel
        cells = panel.offsets[1:, None] + np.arange(-steps, 0)
        given = ~np.isnan(panel.known.values[cells]).any(axis=(0, 2))
        if not given.all():
            values = panel.known.values.copy()
            values[cells] = panel.filled().known.values[cells]
            panel = replace(panel, known=replace(panel.known, values=values))
        clock, ticks = reading.clock, range(len(panel.clock))
        periods = np.array([clock.text(tick) for tick in ticks]) if clock.fiscal else None
        planned = int(np.append(given, False).argmin())
        shifts, zone = reading.shifts, dataset.timezone
        return cls(panel, steps, keys, shifts, zone, periods, planned, prices=reading.prices)

    def aggregated(self, chains: Sequence[Sequence[str]], season: int) -> ForecastData:
        """With every total of the hierarchy before the series themselves."""
        if not chains:
            return self
        if self.shifts is not None:
            raise InputError("--hierarchy needs series whose periods begin at the same times.")
        own = {str(name): self.keys[name].to_numpy(str) for name in self.keys}
        panel, keys, hierarchy = aggregate(self.panel, own, chains, season, self.steps)
        totals = np.setdiff1d(self.panel.ids, panel.ids[hierarchy.bottom]).tolist()
        named = pd.DataFrame(keys)
        return replace(self, panel=panel, keys=named, hierarchy=hierarchy, given_totals=totals)

    @property
    def origins(self) -> Ints:
        return self.panel.lengths - self.steps

    @property
    def history(self) -> Panel:
        return self.panel.until(self.origins)

    @property
    def bottom(self) -> slice:
        """The series that are no totals."""
        return self.hierarchy.bottom if self.hierarchy else slice(0, len(self.panel))

    @property
    def bottom_history(self) -> Panel:
        """Its flags are 0 or 1, where a total has the mean of its parts'."""
        return self.panel.take(np.arange(len(self.panel))[self.bottom], self.origins[self.bottom])

    @property
    def future(self) -> Future:
        return self.panel.future(self.origins, self.steps)

    def labels(self, series: Ints, places: Ints) -> pd.DataFrame:
        """The keys and `ds` of some places in some series, as the user writes them."""
        stamps = self.panel.clock[self.panel.starts[series] + places]
        if self.shifts is not None:
            stamps = stamps + self.shifts[series].astype("timedelta64[us]")
        column = pd.Series(stamps)
        if self.timezone is not None:
            column = column.dt.tz_localize("UTC").dt.tz_convert(self.timezone)
        if self.periods is not None:
            ticks = self.panel.starts[series] + places
            column = pd.Series(
                pd.Categorical.from_codes(ticks, pd.Index(list(self.periods)), ordered=True)
            )
        keys = {name: key.array.take(series) for name, key in self.keys.items()}
        return pd.DataFrame({**keys, "ds": column})

    def labels_ahead(self, wanted: range) -> pd.DataFrame:
        """A row for each series and each of the `wanted` steps."""
        series = np.repeat(np.arange(len(self.panel)), len(wanted))
        return self.labels(series, (self.origins[:, None] + np.asarray(wanted)).ravel())


def with_columns(labels: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """A key that has the name of one of them gains "_id"."""
    return labels.rename(columns={name: f"{name}_id" for name in columns}).assign(**columns)


def is_flag(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())
