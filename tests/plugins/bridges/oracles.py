"""Each library used as its own manual says, with no part of the bridges.

Each gives, by selector, [series, window, horizon, 1 + level]: the mean, then any quantiles.
"""

import numpy as np
import pandas as pd

from forecast_bench import Spec
from tests.panels import seasonal_values

HORIZON, SEASON, ORIGINS = 4, 12, (52, 56)
LEVELS = list(Spec(HORIZON).levels)
VALUES = seasonal_values(series=2, length=60)
WIDTHS = [20, 40, 60, 80, 95]


def frame(origin=None):
    rows = [(at, ds, y) for at, one in enumerate(VALUES) for ds, y in enumerate(one[:origin])]
    return pd.DataFrame(rows, columns=["unique_id", "ds", "y"])


def shaped(table, columns):
    return table[columns].to_numpy(float).reshape(len(VALUES), -1, HORIZON, len(columns))


def interval_columns(name, middle="", style=str):
    lower = [f"{name}-lo-{style(width)}" for width in WIDTHS[::-1]]
    return [*lower, name + middle, *(f"{name}-hi-{style(width)}" for width in WIDTHS)]


def each(forecast):
    return np.array([[forecast(y, origin) for origin in ORIGINS] for y in VALUES])


def statsforecast():
    from statsforecast import StatsForecast, models

    def backtest(model, refit=False, banded=True):
        table = StatsForecast([model], freq=1).cross_validation(
            HORIZON, frame(), 2, HORIZON, level=WIDTHS if banded else None, refit=refit
        )
        return shaped(table, [model.alias, *(interval_columns(model.alias) if banded else ())])

    def smoothed(y, origin):
        found = (
            models.SimpleExponentialSmoothingOptimized()
            .fit(y[:origin])
            .predict(HORIZON, level=WIDTHS)
        )
        names = [name.removeprefix("mean-") for name in interval_columns("mean")]
        return np.column_stack([found[name] for name in ["mean", *names]])

    return {
        "statsforecast(max_P=0, max_Q=0)": backtest(
            models.AutoARIMA(season_length=SEASON, max_P=0, max_Q=0)
        ),
        "statsforecast(model='AutoETS', options={'model': 'AAA'})": backtest(
            models.AutoETS(SEASON, model="AAA")
        ),
        "statsforecast(model='MSTL', trend_forecaster={'model': 'Naive'})": backtest(
            models.MSTL(SEASON, models.Naive())
        ),
        "statsforecast(model='CrostonClassic')": backtest(models.CrostonClassic(), True, False),
        "statsforecast(model='SimpleExponentialSmoothingOptimized')": each(smoothed),
        # With no season to take out, what is left is MSTL's own trend forecaster.
        "statsforecast(model='MSTL', season_length=1)": backtest(models.AutoETS(model="ZZN")),
    }


def statsforecast_with_covariate(known):
    from statsforecast import StatsForecast, models

    table = StatsForecast([models.ARIMA((1, 0, 0))], freq=1).cross_validation(
        HORIZON, frame().assign(x=known), 2, HORIZON, refit=False
    )
    return shaped(table, ["ARIMA"])[..., 0]


def sktime():
    from sktime.forecasting.naive import NaiveForecaster
    from sktime.forecasting.theta import ThetaForecaster
    from sktime.forecasting.trend import PolynomialTrendForecaster

    steps = list(range(1, HORIZON + 1))

    def both(fitted):
        return np.column_stack([fitted.predict(), fitted.predict_quantiles(alpha=LEVELS)])

    def afresh(model):
        return each(lambda y, origin: both(model.clone().fit(pd.Series(y[:origin]), fh=steps)))

    def updated(y, origin):
        fitted = PolynomialTrendForecaster().fit(pd.Series(y[: ORIGINS[0]]), fh=steps)
        fitted.update(pd.Series(y[:origin]), update_params=False)
        return fitted.predict().to_numpy()[:, None]

    return {
        "sktime": afresh(ThetaForecaster(sp=SEASON)),
        "sktime(model='NaiveForecaster', sp=1)": afresh(NaiveForecaster()),
        "sktime(model='PolynomialTrendForecaster', update=True)": each(updated),
    }


def darts():
    from darts import TimeSeries, models
    from darts.utils.utils import SeasonalityMode

    series = TimeSeries.from_values

    def theta(y, origin):
        model = models.Theta(seasonality_period=SEASON, season_mode=SeasonalityMode.ADDITIVE)
        return model.fit(series(y[:origin])).predict(HORIZON).values()

    def smoothing(y, origin):
        model = models.ExponentialSmoothing(seasonal_periods=SEASON).fit(series(y[:origin]))
        paths = model.predict(HORIZON, num_samples=500, random_state=0)
        return np.column_stack([model.predict(HORIZON).values(), paths.quantile(LEVELS).values()])

    def arima(y, origin):
        model = models.ARIMA(p=1).fit(series(y[: ORIGINS[0]]))
        return model.predict(HORIZON, series=series(y[:origin])).values()

    def pooled(model):
        model.fit([series(y[: ORIGINS[0]]) for y in VALUES])
        return each(lambda y, origin: model.predict(HORIZON, series=series(y[:origin])).values())

    def afresh(make):
        return each(lambda y, origin: make().fit(series(y[:origin])).predict(HORIZON).values())

    def sampled(model):
        model.fit([series(y[: ORIGINS[0]]) for y in VALUES])
        windows = []
        for origin in ORIGINS:
            histories = [series(y[:origin]) for y in VALUES]
            found = model.predict(HORIZON, series=histories, num_samples=500, random_state=0)
            windows.append(
                [np.hstack([p.mean().values(), p.quantile(LEVELS).values()]) for p in found]
            )
        return np.swapaxes(windows, 0, 1)

    brief = {"n_epochs": 1, "random_state": 0}
    return {
        "darts(model='Croston')": afresh(models.Croston),
        "darts(model='TCNModel', n_epochs=1)": pooled(models.TCNModel(24, HORIZON, **brief)),
        "darts(model='TiDEModel', n_epochs=1)": pooled(models.TiDEModel(24, HORIZON, **brief)),
        "darts(layer_widths=8, model='NHiTSModel', n_epochs=1)": pooled(
            models.NHiTSModel(24, HORIZON, layer_widths=8, **brief)
        ),
        "darts(input_chunk_length=30, model='RNNModel', n_epochs=1)": pooled(
            models.RNNModel(30, training_length=30 + HORIZON, **brief)
        ),
        "darts(hidden_size=4, model='TFTModel', n_epochs=1)": sampled(
            models.TFTModel(24, HORIZON, hidden_size=4, add_relative_index=True, **brief)
        ),
        "darts(model='GlobalNaiveSeasonal')": afresh(lambda: models.NaiveSeasonal(SEASON)),
        "darts": each(smoothing),
        "darts(model='Theta', season_mode='additive')": each(theta),
        "darts(model='ARIMA', p=1)": each(arima),
        "darts(model='LinearRegressionModel')": pooled(
            models.LinearRegressionModel(lags=24, output_chunk_length=HORIZON)
        ),
        "darts(model='DLinearModel', n_epochs=2)": pooled(
            models.DLinearModel(24, HORIZON, n_epochs=2, random_state=0)
        ),
    }


def neuralforecast():
    from neuralforecast import NeuralForecast, models
    from neuralforecast.losses.pytorch import DistributionLoss, MQLoss

    def backtest(columns, kind=models.MLP, **loss):
        small = {"max_steps": 3, "hidden_size": 8, "random_seed": 0, "logger": False}
        trained = NeuralForecast([kind(HORIZON, 24, **small, **loss)], freq=1)
        trained.fit(frame(ORIGINS[0]))
        found = [shaped(trained.predict(frame(origin)), columns) for origin in ORIGINS]
        return np.concatenate(found, axis=1)

    banded, tiny = interval_columns("MLP", "-median", float), "hidden_size=8"
    return {
        f"neuralforecast({tiny}, max_steps=3, model='MLP')": backtest(
            ["MLP-median", *banded], loss=MQLoss(quantiles=LEVELS)
        ),
        f"neuralforecast({tiny}, loss='MAE', max_steps=3, model='MLP')": backtest(["MLP"]),
        f"neuralforecast({tiny}, max_steps=3, model='DeepNPTS')": backtest(
            ["DeepNPTS"], models.DeepNPTS
        ),
        f"neuralforecast({tiny}, loss='Normal', max_steps=3, model='MLP')": backtest(
            ["MLP", *banded], loss=DistributionLoss("Normal", quantiles=LEVELS)
        ),
    }
