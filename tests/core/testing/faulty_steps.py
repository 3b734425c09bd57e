"""A sound step, and steps with one fault each."""

import threading
from dataclasses import replace

import numpy as np

from forecast_bench import Forecast, Prepared


def scaled(forecast, factors):
    quantiles = None if forecast.quantiles is None else forecast.quantiles * factors[:, None, None]
    return replace(forecast, mean=forecast.mean * factors[:, None], quantiles=quantiles)


def sizes_of(history):
    return np.nan_to_num(history.means(np.abs(history.values))) + 1


class Sound:
    """Each series in units of its size at the fit."""

    def __init__(self, value):
        pass

    def fit(self, history, spec):
        self.ids, self.sizes = history.ids, sizes_of(history)
        return self

    def factors(self, history):
        places = history.locate(self.ids)
        return np.where(places < 0, 1, self.sizes[places])

    def prepare(self, history):
        factors = self.factors(history)
        values = history.values / np.repeat(factors, history.lengths)
        return Prepared(values, lambda forecast, future: self.restore(forecast, factors))

    def restore(self, forecast, factors):
        return scaled(forecast, factors)


class Idle(Sound):
    def fit(self, history, spec):
        return None


class DropsAValue(Sound):
    def prepare(self, history):
        return Prepared(np.diff(history.values))


class BareValues(Sound):
    def prepare(self, history):
        return history.values


class DropsQuantiles(Sound):
    def restore(self, forecast, factors):
        return Forecast(forecast.mean * factors[:, None])


class NeedsQuantiles(Sound):
    def restore(self, forecast, factors):
        return replace(scaled(forecast, factors), quantiles=forecast.quantiles * 1)


class GoesByRow(Sound):
    def factors(self, history):
        return self.sizes[history.rows]


class KnowsOnlyItsOwn(Sound):
    def factors(self, history):
        sizes = dict(zip(self.ids, self.sizes, strict=True))
        return np.array([sizes[name] for name in history.ids])


class Smooths(Sound):
    def prepare(self, history):
        series = map(history.series, range(len(history)))
        return Prepared(np.concatenate([(y + np.append(y[1:], y[-1])) / 2 for y in series]))


class PreparesInFit(Sound):
    def fit(self, history, spec):
        self.values = np.nanmean(history.values)
        return self

    def prepare(self, history):
        return Prepared(np.full(len(history.values), self.values))


class RestoresFromTheLastCall(Sound):
    def prepare(self, history):
        self.latest = sizes_of(history)
        values = history.values / np.repeat(self.latest, history.lengths)
        return Prepared(values, lambda forecast, future: scaled(forecast, self.latest))


class RemembersLaterFits(Sound):
    highest = 0.0

    def fit(self, history, spec):
        if spec.season == 12:
            RemembersLaterFits.highest = max(self.highest, np.nanmax(history.values))
        return super().fit(history, spec) if spec.season == 12 else None

    def factors(self, history):
        return np.full(len(history), self.highest)


class StartsFromTheFitsEnd(Sound):
    def fit(self, history, spec):
        self.ids, self.sizes = history.ids, np.nan_to_num(history.tail(1)[:, 0]) ** 2 + 1
        return self

    def prepare(self, history):
        return Prepared(history.values, lambda one, future: scaled(one, self.factors(history)))


class TakesLogarithms(Sound):
    def prepare(self, history):
        with np.errstate(divide="ignore"):
            constant = np.repeat(history.means(np.abs(history.differences(1))), history.lengths)
            return Prepared(history.values + np.log(constant != 0))


class HoldsALock(Sound):
    def fit(self, history, spec):
        self.lock = threading.Lock()
        return super().fit(history, spec)


class RestoresInPlace(Sound):
    def restore(self, forecast, factors):
        forecast.mean[:] *= factors[:, None]
        return replace(scaled(forecast, factors), mean=forecast.mean)
