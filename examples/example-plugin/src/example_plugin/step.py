"""Takes the length of the month out of monthly totals."""

from dataclasses import replace

import numpy as np

from forecast_bench import Floats, Forecast, Future, InputError, Note, Panel, Prepared, Spec


class PerDay:
    def __init__(self, value: bool) -> None:
        if value is not True:
            raise InputError(f"'per_day' must be True or False, not {value!r}.")

    def fit(self, history: Panel, spec: Spec) -> "PerDay | None":
        return self if history.clock.dtype.kind == "M" and spec.season == 12 else None

    def prepare(self, history: Panel) -> Prepared:
        values = history.values / days_in_month(history.stamps)
        return Prepared(values, restore, notes=[Note("forecast per day", len(history))])


def restore(forecast: Forecast, future: Future) -> Forecast:
    days = days_in_month(future.stamps)  # [series, horizon]
    quantiles = None if forecast.quantiles is None else forecast.quantiles * days[..., None]
    return replace(forecast, mean=forecast.mean * days, quantiles=quantiles)


def days_in_month(stamps: np.ndarray) -> Floats:
    months = stamps.astype("datetime64[M]")
    return np.asarray(((months + 1).astype("datetime64[D]") - months).astype(float))
