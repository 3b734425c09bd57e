"""Past, known, static and calendar covariates as a learner's inputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecast_bench import Floats, Future, Ints, Panel
from forecast_bench_plugins.shared.windows.inputs import Tensor, ratio
from forecast_bench_plugins.shared.windows.scaling import Scaled

_FLAG_UNIT = 0.3  # the standard deviation of a flag that is raised one time in ten
_DAY = 86_400.0
_YEAR = 365.2425 * _DAY


class SeriesScales(NamedTuple):
    """Measured on each series' whole history."""

    target: Floats  # [series, 2], the level and unit of a fixed scaler
    past_units: Floats  # [series, column]
    known_units: Floats  # [series, column]
    known_means: Floats  # [series, column]

    @classmethod
    def measure(cls, history: Panel, scaler: str) -> SeriesScales:
        values, known = history.values, history.known.values
        target = np.zeros((2, len(history)))
        if scaler == "minmax":
            low, high = (end.reduceat(values, history.offsets[:-1]) for end in (np.fmin, np.fmax))
            target[:] = low, high - low
        elif scaler == "standard":
            target[:] = _moments(history, values)
        means = np.reshape([history.means(column) for column in known.T], (-1, len(history)))
        return cls(target.T, _units(history, history.past.values), _units(history, known), means.T)

    def take(self, series: Ints) -> SeriesScales:
        return SeriesScales(*(part[series] for part in self))


@dataclass(frozen=True, eq=False)
class CovariateEncoder:
    static_centre: Floats  # [column]
    static_unit: Floats  # [column]
    periods: tuple[float, ...]  # of the calendar's waves, in seconds

    @classmethod
    def measure(cls, history: Panel, calendar: bool) -> CovariateEncoder:
        static = history.static.values
        centre = _mean(static, axis=0)
        unit = np.sqrt(_mean(np.square(static - centre), axis=0))
        return cls(centre, unit, _calendar_periods(history) if calendar else ())

    def add_observed(self, view: Scaled, panel: Panel, scales: SeriesScales, cells: Ints) -> None:
        """Both kinds over the lags. `cells` [window, lag] are places in the panel's arrays."""
        for columns, units in ((panel.past, scales.past_units), (panel.known, scales.known_units)):
            for column in range(len(columns)):
                values = columns.values[cells, column]
                # With one lag there is no window to centre on.
                centre = _mean(values, axis=1)[:, None] if cells.shape[1] > 1 else 0
                view.channels.append(_scaled(values - centre, units[:, column, None]))

    def add_known(
        self,
        view: Scaled,
        panel: Panel,
        future: Future,
        scales: SeriesScales,
        cells: Ints,
        season: int,
    ) -> None:
        """How each coming value, and the latest ones, differ from what is usual at their phase."""
        count, horizon = future.stamps.shape
        cycles = cells[:, cells.shape[1] % season :]
        for column in range(len(panel.known)):
            values = panel.known.values[cycles, column].reshape(count, -1, season)
            usual = _mean(values, axis=1)  # [window, phase]
            unusual = (values - usual[:, None]).reshape(count, -1)
            coming = future.known.values[..., column] - usual[:, np.arange(horizon) % season]
            lately = _mean(unusual[:, -max(season, 6) :], axis=1)[:, None]
            unit = scales.known_units[:, column, None]
            change = _scaled(coming - lately, unit)
            # A square's change, so that an effect can turn, as heat does on what warmth helps.
            middle = future.known.values[..., column] - (coming - lately) / 2
            bend = change * _scaled(middle - scales.known_means[:, column, None], unit)
            view.ahead.extend([change, _scaled(unusual[:, -1:] - lately, unit), bend])

    def add_static(self, view: Scaled, panel: Panel, series: Ints) -> None:
        scaled = _scaled(panel.static.values[series] - self.static_centre, self.static_unit)
        view.context.extend(scaled.T[..., None])

    def add_calendar(self, view: Scaled, last: Tensor, coming: Tensor) -> None:
        """Waves at the `last` stamp [window, 1], and their change by each `coming` one."""
        for period in self.periods:
            now, then = (_angle(stamps, period) for stamps in (last, coming))
            for wave in (np.sin, np.cos):
                view.context.append(wave(now))
                view.ahead.append(wave(then) - wave(now))
                if period <= 7 * _DAY:  # a smoothed level does not follow so fast a wave
                    view.ahead.append(wave(now))


def _mean(values: Floats, axis: int) -> Floats:
    """Leaves NaN out, and is zero where nothing is left."""
    present = ~np.isnan(values)
    mean: Floats = np.where(present, values, 0).sum(axis) / np.maximum(present.sum(axis), 1)
    return mean


def _scaled(values: Floats, unit: Floats) -> Tensor:
    return np.clip(np.nan_to_num(ratio(values, unit)), -1e4, 1e4).astype(np.float32)


def _moments(history: Panel, column: Floats) -> tuple[Floats, Floats]:
    """Each series' mean and standard deviation."""
    means = history.means(column)
    return means, np.sqrt(history.means(np.square(column - np.repeat(means, history.lengths))))


def _units(history: Panel, columns: Floats) -> Floats:
    """Each series' standard deviation of each column. A flag means the same in every series."""
    units = np.full((len(history), columns.shape[1]), _FLAG_UNIT)
    for index, column in enumerate(columns.T):
        if np.isin(column[~np.isnan(column)], (0, 1)).all():
            continue
        means, own = _moments(history, column)
        moves = own > 1e-9 * np.abs(means)
        units[:, index] = np.where(moves, own, np.median(own[moves]) if moves.any() else 0)
    return units


def _calendar_periods(history: Panel) -> tuple[float, ...]:
    """The waves that the clock resolves and that the history has seen at least twice."""
    if history.clock.dtype.kind != "M" or history.lengths.max() < 2:
        return ()
    seconds = _seconds(history.clock[history.starts.min() : history.ends.max()])
    step, span = np.median(np.diff(seconds)), seconds[-1] - seconds[0]
    waves = ((_DAY, _DAY), (7 * _DAY, 7 * _DAY), (_YEAR, _YEAR), (_YEAR / 2, _YEAR))
    return tuple(wave for wave, cycle in waves if 0 < 5 * step <= wave and span >= 2 * cycle)


def _seconds(stamps: Tensor) -> Tensor:
    return stamps.astype("datetime64[s]").astype(np.int64)


def _angle(stamps: Tensor, period: float) -> Tensor:
    return (_seconds(stamps) % period * (2 * np.pi / period)).astype(np.float32)
