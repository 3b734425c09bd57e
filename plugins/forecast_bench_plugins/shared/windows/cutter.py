"""Windows cut from a panel and scaled, by the same steps for training and for forecasting."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from forecast_bench import Bools, Floats, Future, Ints, Panel, Spec
from forecast_bench_plugins.shared.windows.covariates import CovariateEncoder
from forecast_bench_plugins.shared.windows.features import View, guided_view, plain_view
from forecast_bench_plugins.shared.windows.inputs import Inputs, Singles
from forecast_bench_plugins.shared.windows.roots import Roots
from forecast_bench_plugins.shared.windows.settings import WindowSettings

_MOST_DEFAULT_LAGS = 96  # the guides look further back, and carry the long seasons
_PATCHES = 4
_LONGEST_SEASON = 2100  # a week of five-minute steps


@dataclass(frozen=True, eq=False)
class ScaledWindows:
    inputs: Inputs
    level: Floats  # [window, horizon]
    unit: Floats  # [window, 1]
    weight: Singles  # [window, 1]
    empty: Bools  # [window], nothing was observed in it
    signed: Bools  # [window], it holds a negative value
    roots: Roots  # `level` and `unit` are on this scale


@dataclass(frozen=True, eq=False)
class Cutter:
    horizon: int
    lags: int  # values that a learner sees
    reach: int  # values that the scaling and the guides see
    seasons: tuple[int, ...]  # those in use, without 1
    based: bool
    rooted: bool  # a window may be taken as square roots
    masked: bool  # a channel says which values were observed
    rows: Ints  # [series] that were fitted
    bounds: Floats | None  # [series, 2], a fixed level and unit in place of each window's own
    covariates: CovariateEncoder

    @classmethod
    def plan(cls, history: Panel, spec: Spec, settings: WindowSettings) -> Cutter:
        longest = int(history.lengths.max())
        guided = settings.scaler == "window" and settings.base is not None
        seasons = tuple(m for m in spec.seasons if 1 < m <= min(_LONGEST_SEASON, longest / 1.5))
        # Plenty of long series can teach a cycle that no season declares.
        spare = min(np.median(history.lengths) / 2, len(history.values) ** 0.5 / 3, 64)
        spare = min(int(spare), 8 * spec.horizon)
        wanted = max(3 * min(seasons, default=1), 2 * spec.horizon, 12, spare)
        lags = min(settings.lags or min(wanted, _MOST_DEFAULT_LAGS), longest - 1)
        cycles = max((m * min(max(2700 // m, 3), 10) for m in seasons), default=0)
        gaps = np.isnan(history.values).any()
        reach = max(cycles, 4 * spec.horizon, 64) if guided else lags + 16  # to fill gaps from
        short = history.lengths.min() // 3 < lags
        return cls(
            horizon=spec.horizon,
            lags=lags,
            reach=max(min(reach, longest), lags),
            seasons=seasons if guided else (),
            based=guided,
            rooted=guided and settings.transform == "auto",
            masked=bool(short or gaps),
            rows=history.rows,
            bounds=None if guided else _bounds(history, settings.scaler),
            covariates=CovariateEncoder.measure(history, settings.calendar and guided),
        )

    def patch(self, asked: int | None) -> int:
        """Lags to a step of an LSTM or to a token: one step a lag would cost many times more."""
        return min(asked or -(-self.lags // _PATCHES), self.lags)

    def chunks(self, count: int, group: int = 1) -> list[slice]:
        """Runs of whole groups of windows, small enough for the processor's cache."""
        size = max(200_000 // (self.reach + 4 * self.horizon) // group, 1) * group
        return [slice(start, start + size) for start in range(0, count, size)]

    def places(self, panel: Panel) -> Ints:
        """[series], where each of a panel's series stood in the fitted one."""
        order = np.argsort(self.rows, kind="stable")
        return order.take(np.searchsorted(self.rows, panel.rows, sorter=order), mode="clip")

    def cut(
        self, panel: Panel, series: Ints, cuts: Ints, fitted: Ints, future: Future
    ) -> ScaledWindows:
        """One window for each of `series`, ending before place `cuts`; `fitted` is of `places`."""
        places = cuts[:, None] + np.arange(-self.reach, 0)
        cells = panel.offsets[series, None] + np.maximum(places, 0)
        values = panel.values[cells]
        observed = (places >= 0) & ~np.isnan(values)
        values, inside = self._without_gaps(values, places >= 0)
        roots = Roots.choose(values, self.rooted)
        values = roots.apply(values)
        if self.bounds is None:
            view = guided_view(values, inside, self.seasons, self.lags, self.horizon)
        else:
            level, unit = self.bounds[fitted].T[..., None]
            view = plain_view(values[:, -self.lags :], level, unit, self.horizon)
        for channel in view.channels:
            channel *= inside[:, -self.lags :]
        if self.masked:
            view.channels.append((~observed[:, -self.lags :]).astype(np.float32))

        season = self.seasons[0] if self.seasons else 1
        last = panel.clock.take(panel.starts[series] + cuts - 1, mode="clip")[:, None]
        self.covariates.add_observed(view, panel, fitted, cells[:, -self.lags :])
        self.covariates.add_known(view, panel, future, fitted, cells, season)
        self.covariates.add_static(view, panel, series)
        self.covariates.add_calendar(view, last, future.stamps)
        empty, signed = ~observed.any(axis=1), values.min(axis=1) < 0
        return ScaledWindows(_stack(view), view.level, view.unit, view.weight, empty, signed, roots)

    def _without_gaps(self, values: Floats, inside: Bools) -> tuple[Floats, Singles]:
        """Gaps filled from the past. Before the first value, that value, and `inside` is 0."""
        if np.isnan(values).any():
            windows = Panel.from_flat(
                np.where(inside, values, np.nan).ravel(), np.full(len(values), self.reach)
            )
            values = windows.filled(max(self.seasons[:1], default=1)).values.reshape(values.shape)
            inside = ~np.isnan(values)
            first = np.take_along_axis(values, inside.argmax(axis=1)[:, None], axis=1)
            values = np.where(inside, values, np.nan_to_num(first))
        return values, inside.astype(np.float32)


def _bounds(history: Panel, scaler: str) -> Floats:
    if scaler == "minmax":
        low = np.fmin.reduceat(history.values, history.offsets[:-1])
        return np.column_stack([low, np.fmax.reduceat(history.values, history.offsets[:-1]) - low])
    mean = history.means(history.values)
    variance = history.means(np.square(history.values - np.repeat(mean, history.lengths)))
    return np.column_stack([mean, np.sqrt(variance)])


def _stack(view: View) -> Inputs:
    ahead = np.empty((*view.level.shape, len(view.ahead)), np.float32)
    for index, guide in enumerate(view.ahead):
        ahead[..., index] = guide
    context = np.hstack([np.empty((len(ahead), 0)), *view.context], dtype=np.float32)
    return Inputs(np.stack(view.channels, axis=-1), context, ahead)
