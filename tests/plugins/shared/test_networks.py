"""What must hold for every network. Functions named `probe_*` run beside its framework."""

import re
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import forecast_bench as fb
from forecast_bench import Covariates, InputError, Panel, Spec
from forecast_bench.registry import Registry
from tests.panels import dataset_of, row_of, seasonal_values
from tests.plugins.shared.apart import interpreter_for

NETWORKS = ["ffnn", "lstm", "stacked-lstm", "dilated-cnn", "dilated-cnn-2d", "attention"]
ONE_OF_EACH = ["ffnn", "attention"]
MANUAL = Path(__file__).parents[3] / "docs" / "models" / "networks.md"


def skip_unless_installed(name):
    if command := Registry().models.install_command(name):
        pytest.skip(f"needs: {command}")


@pytest.fixture(scope="module")
def apart():
    with ExitStack() as stack:
        interpreter = cache(lambda name: stack.enter_context(interpreter_for(name)))

        def call(probe, name, *arguments, **keywords):
            skip_unless_installed(name)
            beside = interpreter("ffnn" if name in NETWORKS[:2] else "attention")
            return beside.submit(probe, name, *arguments, **keywords).result()

        yield call


def probe_error(name, panel, spec, **parameters):
    """The mean absolute error on the last window, and the fit's notes."""
    origins = panel.lengths - spec.horizon
    history = panel.until(origins)
    fitted = Registry().models[name].load()(**parameters).fit(history, spec)
    forecast = fitted.predict(history, panel.future(origins, spec.horizon))
    return np.abs(forecast.mean - panel.tail(spec.horizon)).mean(), fitted.describe().notes


@pytest.mark.parametrize("name", NETWORKS)
def test_left_untrained_a_network_is_much_worse(apart, name):
    task = Panel.from_series(seasonal_values(30, 72)), Spec(6, (12,))
    trained, notes = apart(probe_error, name, *task)
    untrained, _ = apart(probe_error, name, *task, learning_rate=1e-8, epochs=1)
    assert untrained > 1.15 * trained
    assert not notes


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_with_a_base_an_untrained_network_is_blend(apart, name):
    task = Panel.from_series(seasonal_values(30, 72)), Spec(6, (12,))
    untrained, notes = apart(probe_error, name, *task, base="blend", learning_rate=1e-8, epochs=1)
    assert untrained == pytest.approx(probe_error("blend", *task)[0], rel=0.01)
    assert not notes


@pytest.mark.parametrize("name", ONE_OF_EACH)
@pytest.mark.parametrize("kind", ["known", "past"])
def test_a_covariate_is_used(apart, name, kind):
    signal = np.random.default_rng(0).normal(size=(60, 61))
    values, column = signal[:, :-1], signal[:, :-1] if kind == "known" else signal[:, 1:]
    given = {kind: Covariates(("x",), column.reshape(-1, 1))}
    error, _ = apart(probe_error, name, Panel.from_series(values, **given), Spec(1))
    assert error < 0.5 * np.abs(values).mean()


def probe_mean_and_median(name, **parameters):
    panel = Panel.from_series(np.random.default_rng(0).lognormal(0, 0.7, (100, 60)))
    fitted = Registry().models[name].load()(**parameters).fit(panel, Spec(2))
    forecast = fitted.predict(panel, panel.future(panel.lengths, 2))
    return forecast.mean.mean(), forecast.quantiles[..., 5].mean()


@pytest.mark.parametrize("parameters", [{}, {"scaler": "standard"}, {"loss": "mse"}], ids=str)
def test_a_skewed_series_gets_its_expected_value(apart, parameters):
    mean, median = apart(probe_mean_and_median, "ffnn", units=16, **parameters)
    assert mean == pytest.approx(np.exp(0.7**2 / 2), rel=0.08)
    assert median < mean


def probe_collapse(name, activation):
    """The smallest network, with its first weights turned against inputs that are all positive."""
    from forecast_bench_plugins.keras_nets.models import Ffnn

    class Turned(Ffnn):
        def module(self, config):
            model = super().module(config)
            first, *others = model.get_weights()
            model.set_weights([-np.abs(first), *others])
            return model

    model = Turned(lags=1, layers=1, units=4, scaler="minmax", loss="mse", activation=activation)
    return model.fit(Panel.from_series(seasonal_values(1)), Spec(1)).describe().notes


def test_a_network_whose_units_are_all_dead_gets_a_note(apart):
    assert "collapsed to a constant" in apart(probe_collapse, "ffnn", "relu")[0]
    assert not apart(probe_collapse, "ffnn", "tanh")


def probe_own_module(name, broken=False):
    """A batch normalisation's mean of the first channel, as the fit keeps it, and the real one."""
    if name == "ffnn":
        import keras

        from forecast_bench_plugins.keras_nets import layers
        from forecast_bench_plugins.keras_nets.models import KerasNetwork

        class Own(KerasNetwork):
            def module(self, config):
                inputs = layers.inputs(config)
                hidden = keras.layers.BatchNormalization(momentum=0.9)(inputs[0])
                return keras.Model(inputs, keras.layers.Dense(1 + broken)(hidden))
    else:
        from torch import nn

        from forecast_bench_plugins.torch_nets.models import TorchNetwork

        class Layers(nn.Sequential):
            def forward(self, sequence, context, ahead):
                return super().forward(sequence)

        class Own(TorchNetwork):
            def module(self, config):
                return Layers(nn.BatchNorm1d(1), nn.Linear(1, 1 + broken))

    values = np.random.default_rng(0).random(201) ** 3
    model = Own(lags=1, scaler="minmax", loss="mse", epochs=20, batch_size=50, early_stopping=False)
    mean, variance = model.fit(Panel.from_series([values]), Spec(1)).regressor.weights[-2:]
    return (mean, variance), (values.mean(), values.var())


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_an_own_module_keeps_its_running_statistics(apart, name):
    np.testing.assert_allclose(*apart(probe_own_module, name), rtol=0.1)


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_an_own_module_of_the_wrong_shape_is_told_the_right_one(apart, name):
    with pytest.raises(InputError, match=r"shape \(1, 2\).*which is \(1, 1\)"):
        apart(probe_own_module, name, broken=True)


@pytest.mark.parametrize(
    ("beside", "file", "name"),
    [("ffnn", "my_keras.py", "Conv"), ("attention", "my_torch.py", "Gru")],
)
def test_the_manuals_own_networks_learn(beside, file, name, tmp_path):
    skip_unless_installed(beside)
    (code,) = re.findall(rf"cat > {file} <<'END'\n(.*?)END\n", MANUAL.read_text("utf-8"), re.DOTALL)
    (tmp_path / file).write_text(code)
    data = dataset_of(seasonal_values(30, 72), 12)
    models = [f"{tmp_path / file}:{name}(units=8, lags=13)", "naive"]
    result = fb.run(models, data=data, horizon=6, windows=1, jobs=1, cache=False)
    (label,) = (one for one in result.scores["model"] if name in one)
    assert row_of(result, label)["mase"] < 0.6 * row_of(result, "naive")["mase"]
