"""Windows cut from a panel and scaled, by the same steps for training and for forecasting."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from forecast_bench import Bools, Floats, Future, Ints, Panel, Spec
from forecast_bench_plugins.shared.windows.covariates import CovariateEncoder, SeriesScales
from forecast_bench_plugins.shared.windows.features import with_features
from forecast_bench_plugins.shared.windows.inputs import Inputs, Singles
from forecast_bench_plugins.shared.windows.roots import Roots
from forecast_bench_plugins.shared.windows.scaling import Scaled, scaled_by, scaled_by_itself
from forecast_bench_plugins.shared.windows.settings import WindowSettings

_USUAL_MOST_LAGS = 96
_LONGEST_SEASON_IN_LAGS = 340  # a week of half hours; a year of days is left to the calendar
_LONGEST_SEASON = 2100  # a week of five-minute steps
_SPARSE_ZEROS = 0.1  # with this share of zeros, quantiles no longer say what the mean is


@dataclass(frozen=True, eq=False)
class ScaledWindows:
    inputs: Inputs
    level: Floats  # [window, horizon], or [window, 1]
    unit: Floats  # [window, 1]
    weight: Singles  # [window, 1]
    sparse: Singles  # [window, 1], from 0 with no zeros to 1 with many, or with a fixed scale
    empty: Bools  # [window], nothing was observed in it
    roots: Roots  # `level` and `unit` are on this scale


@dataclass(frozen=True, eq=False)
class Cutter:
    horizon: int
    lags: int  # values that a learner sees
    reach: int  # values that the scaling and the features see
    seasons: tuple[int, ...]  # those in use, without 1
    scaler: str
    based: bool  # there is a base forecast
    rooted: bool  # a window may be taken as square roots
    masked: bool  # a channel says which values were observed
    ids: NDArray[np.str_]  # [series] that were fitted
    scales: SeriesScales
    covariates: CovariateEncoder

    @classmethod
    def plan(cls, history: Panel, spec: Spec, settings: WindowSettings) -> Cutter:
        longest = int(history.lengths.max())
        own, based = settings.scaler == "window", settings.base is not None
        seasons = tuple(m for m in spec.seasons if 1 < m <= min(_LONGEST_SEASON, longest / 1.5))
        lags = settings.lags or _default_lags(history, spec.horizon, seasons, based)
        lags = min(lags, longest - 1)
        cycles = max((m * min(max(2700 // m, 3), 10) for m in seasons), default=0)
        reach = max(cycles, 4 * spec.horizon, 64) if based else lags + 16  # to fill gaps from
        short = history.lengths.min() // 3 < lags
        return cls(
            horizon=spec.horizon,
            lags=lags,
            reach=max(min(reach, longest), lags),
            seasons=tuple(m for m in seasons if based or (own and m <= lags)),
            scaler=settings.scaler,
            based=based,
            rooted=own and settings.transform == "auto",
            masked=bool(short or np.isnan(history.values).any()),
            ids=history.ids,
            scales=SeriesScales.measure(history, settings.scaler),
            covariates=CovariateEncoder.measure(history, settings.calendar and own),
        )

    @property
    def season(self) -> int:
        return self.seasons[0] if self.seasons else 1

    def chunks(self, count: int, group: int = 1) -> list[slice]:
        """Runs of whole groups of windows, small enough for the processor's cache."""
        size = max(200_000 // (self.reach + 4 * self.horizon) // group, 1) * group
        return [slice(start, start + size) for start in range(0, count, size)]

    def scales_of(self, panel: Panel) -> SeriesScales:
        """Those of the fit. A series that was not in it is measured now."""
        places = panel.locate(self.ids)
        scales = self.scales.take(places)
        if (new := places < 0).any():
            for part, own in zip(scales, SeriesScales.measure(panel, self.scaler), strict=True):
                part[new] = own[new]
        return scales

    def cut(
        self, panel: Panel, scales: SeriesScales, series: Ints, cuts: Ints, future: Future
    ) -> ScaledWindows:
        """One window for each of `series`, ending before place `cuts`."""
        scales = scales.take(series)
        places = cuts[:, None] + np.arange(-self.reach, 0)
        cells = panel.offsets[series, None] + np.maximum(places, 0)
        values = panel.values[cells]
        observed = (places >= 0) & ~np.isnan(values)
        values, inside = self._without_gaps(values, places >= 0)
        roots = Roots.choose(values, self.rooted)
        values = roots.apply(values)
        zeros = (values[:, -self.lags :] == 0).mean(axis=1, keepdims=True, dtype=np.float32)
        if self.based:
            view = with_features(values, inside, self.seasons, self.lags, self.horizon)
        elif self.scaler == "window":
            view = scaled_by_itself(values, inside, self.season, self.lags)
        else:
            view = scaled_by(values[:, -self.lags :], *scales.target.T[..., None])
        sparse = np.ones_like(zeros)
        if self.scaler == "window":
            view.context.append(zeros)
            sparse = np.minimum(zeros / _SPARSE_ZEROS, 1)
        for channel in view.channels:
            channel *= inside[:, -self.lags :]
        if self.masked:
            view.channels.append((~observed[:, -self.lags :]).astype(np.float32))

        last = panel.clock.take(panel.starts[series] + cuts - 1, mode="clip")[:, None]
        self.covariates.add_observed(view, panel, scales, cells[:, -self.lags :])
        self.covariates.add_known(view, panel, future, scales, cells, self.season)
        self.covariates.add_static(view, panel, series)
        self.covariates.add_calendar(view, last, future.stamps)
        inputs, empty = _stack(view, self.horizon), ~observed.any(axis=1)
        return ScaledWindows(inputs, view.level, view.unit, view.weight, sparse, empty, roots)

    def _without_gaps(self, values: Floats, inside: Bools) -> tuple[Floats, Singles]:
        """Gaps filled from the past. Before the first value, that value, and `inside` is 0."""
        if np.isnan(values).any():
            windows = Panel.from_flat(
                np.where(inside, values, np.nan).ravel(), np.full(len(values), self.reach)
            )
            values = windows.filled(self.season).values.reshape(values.shape)
            inside = ~np.isnan(values)
            first = np.take_along_axis(values, inside.argmax(axis=1)[:, None], axis=1)
            values = np.where(inside, values, np.nan_to_num(first))
        return values, inside.astype(np.float32)


def _default_lags(history: Panel, horizon: int, seasons: tuple[int, ...], based: bool) -> int:
    length = np.median(history.lengths)
    # Plenty of long series can teach a cycle that no season declares.
    spare = min(int(min(length / 2, len(history.values) ** 0.5 / 3)), 64, 8 * horizon)
    lags = min(max(3 * min(seasons, default=1), 2 * horizon, 12, spare), _USUAL_MOST_LAGS)
    if based:  # the features carry the long seasons
        return lags
    shown = [m for m in seasons if m <= min(_LONGEST_SEASON_IN_LAGS, length / 3)]
    return max(lags, max(shown) + min(shown)) if shown else lags


def _stack(view: Scaled, horizon: int) -> Inputs:
    ahead = np.empty((len(view.unit), horizon, len(view.ahead)), np.float32)
    for index, feature in enumerate(view.ahead):
        ahead[..., index] = feature
    context = np.hstack([np.empty((len(ahead), 0)), *view.context], dtype=np.float32)
    return Inputs(np.stack(view.channels, axis=-1), context, ahead)
