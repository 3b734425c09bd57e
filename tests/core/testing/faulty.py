"""A sound model, and one with each fault that the checks must catch."""

import os
import threading
import time
from typing import ClassVar

import numpy as np

from forecast_bench import FitInfo, Forecast, Refusal


class Sound:
    scope = "local"

    def fit(self, history, spec):
        self.spec = spec
        return self

    def level(self, history):
        return history.tail(1)[:, 0]

    def mean(self, history):
        return np.outer(self.level(history), np.ones(self.spec.horizon))

    def predict(self, history, future):
        mean = self.mean(history)
        return Forecast.normal(mean, np.ones_like(mean), self.spec)


class NeedsLongSeries(Sound):
    def fit(self, history, spec):
        if history.lengths.max() < 200:
            raise Refusal("it needs 200 values")
        return super().fit(history, spec)


class Transposed(Sound):
    def predict(self, history, future):
        return Forecast(self.mean(history).T)


class BareArray(Sound):
    def predict(self, history, future):
        return self.mean(history)


class ForgetsToReturn(Sound):
    def fit(self, history, spec):
        super().fit(history, spec)


class Raises(Sound):
    def predict(self, history, future):
        return {}["weights"]


class Exits(Sound):
    def fit(self, history, spec):
        os._exit(3)


class Hangs(Sound):
    def fit(self, history, spec):
        time.sleep(600)


class Infinite(Sound):
    def level(self, history):
        return np.where(super().level(history) > 1000, np.inf, 1.0)


def always_nan(y, horizon):
    return np.full(horizon, np.nan)


class Crossing(Sound):
    def predict(self, history, future):
        forecast = super().predict(history, future)
        return Forecast(forecast.mean, forecast.quantiles[..., ::-1])


class Unseeded(Sound):
    def fit(self, history, spec):
        self.noise = np.random.default_rng().normal()
        return super().fit(history, spec)

    def level(self, history):
        return super().level(history) + self.noise


class HoldsALock(Sound):
    def fit(self, history, spec):
        self.lock = threading.Lock()
        return super().fit(history, spec)


class ForgetsWhenPickled(Sound):
    shift = 0.0

    def fit(self, history, spec):
        self.shift = 1.0
        return super().fit(history, spec)

    def level(self, history):
        return super().level(history) + self.shift

    def __getstate__(self):
        return {key: value for key, value in vars(self).items() if key != "shift"}


class WritesToInput(Sound):
    def fit(self, history, spec):
        history.series(0)[:] = 0
        return super().fit(history, spec)


class ForcesAWrite(Sound):
    def predict(self, history, future):
        forecast = super().predict(history, future)
        history.values.flags.writeable = True
        history.values[0] += 1
        return forecast


class RemembersLaterOrigins(Sound):
    longest = None

    def level(self, history):
        if self.longest is None or len(history.values) > len(self.longest.values):
            self.longest = history
        return super().level(self.longest)


class RemembersLaterFits(Sound):
    scope = "global"
    most: ClassVar = {}

    def fit(self, history, spec):
        first = history.values[0]
        self.shift = self.most[first] = max(self.most.get(first, 0), len(history.values))
        return super().fit(history, spec)

    def level(self, history):
        return super().level(history) + self.shift


class ForecastsInFit(Sound):
    def fit(self, history, spec):
        self.last = super().level(history)
        return super().fit(history, spec)

    def level(self, history):
        return self.last


class FittedMean(ForecastsInFit):
    def fit(self, history, spec):
        self.spec, self.last = spec, history.means(history.values)
        return self


def at_most_a_season(y, horizon, season):
    return y[-season:][:horizon] if len(y) >= season else np.nan


def misnames_the_horizon(y, h):
    return np.full(h, y[-1])


class NeedsDates(Sound):
    def predict(self, history, future):
        np.datetime_as_string(history.clock)
        return super().predict(history, future)


class TakesRoots(Sound):
    def level(self, history):
        return np.sqrt(super().level(history))


class PoolsItsSeries(Sound):
    def level(self, history):
        return super().level(history) + history.values.mean()


class DividesBySpread(Sound):
    def level(self, history):
        spreads = [y.std() if len(y) > 1 else 1 for y in map(history.series, range(len(history)))]
        return super().level(history) / spreads


class NeedsAWholeSeason(Sound):
    def level(self, history):
        return np.array([history.series(index)[-12] for index in range(len(history))])


class ClaimsGaps(Sound):
    gaps = True


class ClaimsIntervals(Sound):
    uncertainty = "native"

    def predict(self, history, future):
        return Forecast(self.mean(history))


class ClaimsCovariates(Sound):
    covariates = ("known",)


class ClaimsAnyRows(Sound):
    any_rows = True

    def fit(self, history, spec):
        self.means = history.means(history.values)
        return super().fit(history, spec)

    def level(self, history):
        return self.means[: len(history)]


class ClaimsNoSeed(Sound):
    seeded = False

    def level(self, history):
        return super().level(history) + self.spec.seed


class Misdescribes(Sound):
    def describe(self):
        return FitInfo(details={"weights": np.ones(3)})


class SoundEnsemble:
    def choose_members(self, history, spec, available):
        return ["naive", "drift"]

    def learn(self, backtests):
        return self

    def combine(self, history, forecasts):
        return Forecast(np.mean([one.mean for one in forecasts.values()], axis=0))


class EnsembleNeedingWindows(SoundEnsemble):
    def learn(self, backtests):
        self.latest = backtests["naive"].mean[:, -1]
        return self


class EnsembleOfStrangers(SoundEnsemble):
    def choose_members(self, history, spec, available):
        return ["naive", "stranger"]
