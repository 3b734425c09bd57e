from statistics import NormalDist

import numpy as np

import forecast_bench as fb
from forecast_bench_plugins.uncertainty import perturbation
from forecast_bench_plugins.uncertainty.perturbation import Perturbation
from tests.panels import dataset_of, forecasts_of, seasonal_values
from tests.plugins.uncertainty.backtests import last_value

SPEC = fb.Spec(2)
# One-step errors alternate between 7 and −1: an RMSE of 5 and a deviation of 4.
ZIGZAG = np.tile([7.0, -1.0], 30).cumsum()


class LastValue:
    def __init__(self):
        self.sizes = []

    def predict(self, history, future):
        self.sizes.append(len(history))
        return last_value(history, SPEC)


def band(panel, any_rows=True, draws=100, spec=SPEC, model=None):
    probe = Perturbation(draws).attach(model or LastValue(), panel, spec, any_rows)
    return probe(panel, panel.future(panel.lengths, spec.horizon))


def test_the_noise_has_half_the_rmse_as_mean_and_half_the_deviation_as_spread():
    expected = [NormalDist(ZIGZAG[-1] + 5 / 2, 4 / 2).inv_cdf(level) for level in SPEC.levels]
    quantiles = band(fb.Panel.from_series([ZIGZAG]), draws=20_000)
    np.testing.assert_allclose(quantiles[0, 0], expected, atol=0.1)


def test_all_draws_go_in_one_call_only_if_the_model_takes_any_rows():
    panel, batched, single = fb.Panel.from_series([ZIGZAG, [1.0]]), LastValue(), LastValue()
    np.testing.assert_array_equal(band(panel, model=batched), band(panel, False, model=single))
    assert batched.sizes[-1] == 200
    assert set(single.sizes) == {2}


def test_a_band_depends_on_the_seed_and_not_on_the_batches(monkeypatch):
    panel = fb.Panel.from_series(seasonal_values(5))
    whole = band(panel)
    assert not np.array_equal(band(panel, spec=fb.Spec(2, seed=1)), whole)
    np.testing.assert_array_equal(band(panel.take([3]))[0], whole[3])
    for size in (13_000, 500):
        monkeypatch.setattr(perturbation, "BATCH_VALUES", size)
        model = LastValue()
        np.testing.assert_array_equal(band(panel, model=model), whole)
        assert max(model.sizes) * 60 <= 2 * size


def test_it_never_changes_the_point_forecast():
    data = dataset_of(seasonal_values(), 12)
    own, probed = (
        forecasts_of(fb.run("theta", data=data, horizon=3, uncertainty=name, jobs=1), "theta")
        for name in ("native", "perturbation")
    )
    np.testing.assert_array_equal(probed.mean, own.mean)
    np.testing.assert_array_equal(probed.median, own.median)
    assert not np.allclose(probed.quantiles, own.quantiles)
