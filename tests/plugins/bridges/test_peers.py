import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.testing import assert_conforms
from tests.panels import cell_of, dataset_of, forecasts_of
from tests.plugins.bridges import oracles
from tests.plugins.bridges.oracles import HORIZON, SEASON, VALUES
from tests.plugins.elsewhere import elsewhere

pytestmark = pytest.mark.peers


def run(models, values=VALUES, plain=True, **fields):
    data = dataset_of(values, SEASON, **fields)
    return fb.run(models, data=data, horizon=HORIZON, windows=2, jobs=1, cache=False, plain=plain)


@pytest.mark.parametrize("library", ["statsforecast", "sktime", "darts", "neuralforecast"])
def test_forecasts_and_intervals_equal_the_librarys_own(library):
    expected = elsewhere(getattr(oracles, library))
    result = run(list(expected))
    for label, own in expected.items():
        ours = forecasts_of(result, label)
        assert not ours.fallback.any()
        np.testing.assert_allclose(ours.mean, own[..., 0], rtol=1e-5, atol=1e-5, err_msg=label)
        if own.shape[-1] > 1:
            assert cell_of(result, label).uncertainty == "native"
            bands = np.sort(own[..., 1:])
            np.testing.assert_allclose(ours.quantiles, bands, rtol=1e-5, atol=1e-5, err_msg=label)
        assert (ours.quantiles[..., -1] - ours.quantiles[..., 0] > 1e-3).all(), label


def test_a_keyword_that_the_librarys_class_has_goes_to_it_and_not_to_the_step():
    from sktime.forecasting.trend import STLForecaster

    label, spiked = "sktime(model='STLForecaster', robust=True)", VALUES[0].copy()
    spiked[30] *= 5
    fitted = STLForecaster(sp=SEASON, robust=True).fit(pd.Series(spiked[: oracles.ORIGINS[0]]))
    ours = forecasts_of(run([label], [spiked], plain=False), label)
    np.testing.assert_allclose(ours.mean[0, 0], fitted.predict(range(1, HORIZON + 1)), rtol=1e-6)


def trainers_on_other_machines():
    """What the libraries are left with, where PyTorch reports Apple's GPU or several CUDA ones."""
    from unittest.mock import patch

    from darts.models import DLinearModel

    from forecast_bench_plugins.bridges.darts_models import Darts
    from forecast_bench_plugins.bridges.neuralforecast_models import NeuralForecast

    def darts(**parameters):
        with patch.object(DLinearModel, "fit", autospec=True, side_effect=StopIteration) as fit:
            with pytest.raises(StopIteration):
                Darts("DLinearModel", **parameters).fit(history, spec)
            model, series = fit.call_args.args
        return *map(model.trainer_params.get, ("accelerator", "devices")), series[0].dtype.name

    history, spec = fb.Panel.from_series(VALUES), fb.Spec(HORIZON)
    with patch("torch.backends.mps.is_available", return_value=True):
        found = [darts(), darts(pl_trainer_kwargs={"accelerator": "mps"})]
    with patch("torch.cuda.is_available", return_value=True):
        network = NeuralForecast("MLP")._network(history, spec)
        return [*found, darts(), tuple(map(network.trainer_kwargs.get, ("accelerator", "devices")))]


def test_a_network_gets_one_device_and_apples_gpu_no_float64():
    assert elsewhere(trainers_on_other_machines) == [
        ("cpu", 1, "float64"),
        ("mps", 1, "float32"),
        ("cuda", 1, "float64"),
        ("cuda", 1),
    ]


def test_statsforecast_is_given_the_known_covariates():
    known = np.random.default_rng(1).normal(size=VALUES.size)
    label = "statsforecast(model='ARIMA', order=(1, 0, 0))"
    result = run([label], known=fb.Covariates(("x",), known[:, None]))
    expected = elsewhere(oracles.statsforecast_with_covariate, known)
    np.testing.assert_allclose(forecasts_of(result, label).mean, expected, rtol=1e-5)


def test_a_series_that_the_library_rejects_falls_back_alone():
    result = run(["sktime"], [VALUES[0], -VALUES[1]])
    assert forecasts_of(result, "sktime").fallback.tolist() == [[False] * 2, [True] * 2]


@pytest.mark.parametrize(
    "model",
    [
        "statsforecast(max_P=0, max_Q=0, max_p=1, max_q=1)",
        "sktime",
        "darts",
        "neuralforecast(model='MLP', max_steps=2, hidden_size=8)",
    ],
)
def test_a_bridge_conforms(model):
    assert_conforms(model)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("statsforecast(model='AutoArima')", "nearest is 'AutoARIMA'"),
        ("statsforecast(speed=2)", "Cannot make AutoARIMA.*speed"),
        ("darts(model='Theta', season_mode='loud')", "must be one of: .*additive"),
        ("darts(model='KalmanFilter')", "not a Darts forecasting model"),
        ("darts(model='Prophet')", "needs another package"),
        ("neuralforecast(model='DeepNPTS', loss='Normal')", "only supports point loss"),
        ("neuralforecast(model='TSMixer')", "mixes series"),
        ("neuralforecast(loss='Nice')", "loss must be"),
    ],
)
def test_a_mistake_in_naming_is_told(model, cause):
    with pytest.raises(fb.InputError, match=cause):
        run([model])
