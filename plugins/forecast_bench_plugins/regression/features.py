"""Which features a panel gets. `table` computes them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Floats, Ints, Panel, Spec, Texts
from forecast_bench_plugins.shared.filters import moving_mean

DAY, WEEK, YEAR = 86_400, 7 * 86_400, 31_556_952  # seconds
_LONGEST_SEASON = 2100  # a week of five-minute steps
_CYCLES_READ = 12
_MOST_COVARIATES = 12  # of each kind
_FLAG_UNIT = 0.5
_WIDTHS = (1, 3, 9)


@dataclass(frozen=True, eq=False)
class CovariateScaler:
    """The covariates that move most with the target, each in its own series' level and spread."""

    columns: Ints
    ids: Texts
    centres: Floats  # [series, column]
    units: Floats  # [series + 1, column]; the last row is for a new series

    @classmethod
    def fit(cls, history: Panel, values: Floats, lags: tuple[int, ...]) -> CovariateScaler:
        """Changes of the target are compared with those of `values` at each of `lags` before."""
        changes = np.sign(np.nan_to_num(history.differences(1)))
        found = []
        for index, column in enumerate(values.T):
            column = np.ascontiguousarray(column)
            centres = history.means(column)
            units = np.sqrt(history.means(np.square(column - np.repeat(centres, history.lengths))))
            if not (moves := units > 1e-9 * np.abs(centres)).any():
                continue
            units = np.append(
                np.where(moves, units, np.median(units[moves])), np.median(units[moves])
            )
            if np.isin(column[~np.isnan(column)], (0, 1)).all():  # it means the same everywhere
                centres, units = np.zeros_like(centres), np.full_like(units, _FLAG_UNIT)
            own = np.nan_to_num(history.with_values(column).differences(1))
            own /= np.repeat(units[:-1], history.lengths)
            match = max(abs(np.roll(own, lag) @ changes) for lag in lags)
            found.append((-match / (np.linalg.norm(own) + 1e-9), index, centres, units))
        kept = sorted(found)[:_MOST_COVARIATES]
        return cls(
            np.array([one[1] for one in kept], np.int64),
            history.ids,
            np.reshape([one[2] for one in kept], (len(kept), len(history))).T,
            np.reshape([one[3] for one in kept], (len(kept), len(history) + 1)).T,
        )

    def scales(self, history: Panel, values: Floats) -> tuple[Floats, Floats]:
        """The centres and the units [series, column] for any series."""
        places = history.locate(self.ids) if len(self.columns) else np.zeros(len(history), int)
        centres = self.centres[places]
        if (new := places < 0).any():
            for at in np.flatnonzero(self.centres.any(axis=0)):
                centres[new, at] = history.means(values[:, self.columns[at]])[new]
        return centres, self.units[places]


@dataclass(frozen=True, eq=False)
class Features:
    horizon: int
    lags: int
    season: int  # the main one; 1 if there is none
    width: int  # the values whose mean is the level at an origin
    seasons: tuple[int, ...]  # ascending, with those that only the clock suggests
    spans: tuple[float, ...]  # of running means, in steps
    waves: tuple[int, ...]  # periods of the calendar, in seconds
    timezone: str | None
    known: CovariateScaler
    past: CovariateScaler
    static_centres: Floats  # [column]
    static_units: Floats

    @classmethod
    def choose(cls, history: Panel, spec: Spec, lags: int, calendar: bool) -> Features:
        longest = int(history.lengths.max())
        seasons, waves = [m for m in spec.seasons if m > 1], []
        if calendar and history.clock.dtype.kind == "M":
            first, last = history.starts.min(), history.ends.max() - 1
            length = float(np.diff(history.clock[[first, last]].astype("M8[s]"))[0].astype(int))
            step = max(length / (last - first), 1e-9)
            for period in (DAY, WEEK, YEAR):
                if all(abs(round(period / step) - m) > 0.02 * m for m in seasons):
                    seasons.append(round(period / step))
                if length >= 1.5 * period:
                    waves += [wave for wave in (period, period // 2) if wave >= 3 * step]
        # A year of days is taken in whole weeks, so that weekdays match.
        seasons = [364 if m == 365 else m for m in seasons]
        seasons = sorted({m for m in seasons if 1 < m <= min(_LONGEST_SEASON, longest / 1.1)})
        season = spec.season if spec.season in seasons else 1
        widest = min(4 * _memory(spec.horizon, season), 3 * longest)
        static = np.ma.masked_invalid(history.static.values)
        return cls(
            horizon=spec.horizon,
            lags=min(lags, longest - 1),
            season=season,
            width=season if season > 1 else _best_width(history, spec.horizon),
            seasons=tuple(seasons),
            spans=tuple(3.0**power for power in range(1, 9) if 3**power <= widest),
            waves=tuple(waves),
            timezone=spec.timezone,
            known=CovariateScaler.fit(history, history.known.values, (-1, 0, 1)),
            past=CovariateScaler.fit(history, history.past.values, (0, 1, 2, spec.horizon)),
            static_centres=np.ma.filled(static.mean(axis=0), 0.0),
            static_units=np.ma.filled(static.std(axis=0), 0.0) + 1e-12,
        )

    @property
    def memory(self) -> int:
        return _memory(self.horizon, self.season)

    @property
    def reach(self) -> int:
        """How many of a series' last values matter to a forecast."""
        return max(_CYCLES_READ * max((self.memory, *self.seasons)), self.lags + 1)


def _memory(horizon: int, season: int) -> int:
    """The steps that count as recent."""
    return max(2 * horizon, 3 * season, 12)


def _best_width(history: Panel, horizon: int) -> int:
    """Of the moving mean that has best foretold the near future: 1 for a random walk."""
    lead, errors = horizon // 4 + 1, []
    later = np.where(history.positions >= lead, history.values, np.nan)
    for width in _WIDTHS:
        level = np.roll(moving_mean(history.values, history.offsets, width), lead)
        errors.append(np.nan_to_num(history.means(np.abs(later - level))))
    return _WIDTHS[int(np.argmin((errors / (np.max(errors, axis=0) + 1e-300)).sum(axis=1)))]
