"""`ffnn` and `lstm`. Functions named `probe_*` run in another interpreter, with TensorFlow."""

import numpy as np
import pytest

import forecast_bench as fb
from forecast_bench import InputError, Panel, Spec
from forecast_bench.forecasting.state import State
from forecast_bench.registry import Registry
from tests.panels import cell_of, dataset_of, forecasts_of, seasonal_values
from tests.plugins.shared.apart import interpreter_for

pytestmark = pytest.mark.skipif(
    bool(Registry().models["ffnn"].missing), reason="needs the keras extra"
)

SMALLEST = {"lags": 1, "layers": 1, "units": 4, "scaler": "minmax", "loss": "mse"}
PLAIN = {**SMALLEST, "early_stopping": False, "weight_decay": 0, "learning_rate": 0.01}
SERIES = Panel.from_series(seasonal_values(1, 48))


@pytest.fixture(scope="module")
def apart():
    with interpreter_for("ffnn") as interpreter:
        yield lambda probe, *arguments: interpreter.submit(probe, *arguments).result()


def build(name, **parameters):
    return Registry().models.find(name).load()(**parameters)


def next_steps(fitted, panel=SERIES, horizon=1):
    return fitted.predict(panel, panel.future(panel.lengths, horizon))


def probe_details(name, parameters):
    return build(name, **parameters).fit(SERIES, Spec(1)).describe().details


def probe_against_keras_fit(name):
    """Our weights and Keras' own, from the same start, batches and optimiser."""
    import keras

    from forecast_bench_plugins.shared.networks.network import trainer_for

    trained = build(name, **PLAIN, epochs=4, batch_size=10, shuffle=False).fit(SERIES, Spec(1))
    config = trained.regressor.config
    hidden = keras.layers.Dense(4, "relu") if name == "ffnn" else keras.layers.LSTM(4)
    shape = (1,) if name == "ffnn" else (1, 1)
    network = keras.Sequential([keras.Input(shape), hidden, keras.layers.Dense(1)])
    network.set_weights(trainer_for(config).model.get_weights())
    network.compile(keras.optimizers.Adam(0.01), "mse")
    scaled = (SERIES.values - SERIES.values.min()) / np.ptp(SERIES.values)
    network.fit(scaled[:-1].reshape(-1, *shape), scaled[1:], 10, 4, shuffle=False, verbose=0)
    return trained.regressor.weights, np.concatenate(
        [part.ravel() for part in network.get_weights()]
    )


def probe_fit_many(name, parameters):
    models = [build(name, **parameters, epochs=6, batch_size=size) for size in (5, 20)]
    histories = [SERIES.until(np.array([length])) for length in (30, 48)]
    together = models[0].fit_many(models, histories, Spec(1))
    alone = [[model.fit(history, Spec(1)) for history in histories] for model in models]
    return [[next_steps(one).mean for row in fits for one in row] for fits in (together, alone)]


def probe_saving():
    from forecast_bench_plugins.shared.networks.network import trainer_for

    model = build("lstm", units=[6, 4], patch=1, lags=10, dropout=0.2, loss="mae")
    fitted = model.fit(SERIES, Spec(3, (12,)))
    before, packed = next_steps(fitted, horizon=3), State.of(fitted)
    trainer_for.cache_clear()
    return before.quantiles, next_steps(packed.restored(), horizon=3).quantiles


@pytest.mark.parametrize(("name", "count"), [("ffnn", 13), ("lstm", 101)])
def test_the_smallest_networks_have_their_textbook_sizes(apart, name, count):
    assert apart(probe_details, name, {**SMALLEST, "epochs": 1})["parameters"] == count


@pytest.mark.parametrize("name", ["ffnn", "lstm"])
def test_training_ends_at_the_weights_of_keras_own_fit(apart, name):
    np.testing.assert_allclose(*apart(probe_against_keras_fit, name), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("lstm", PLAIN), ("ffnn", {"units": 8, "lags": 4, "dropout": 0})],
    ids=["lstm", "ffnn"],
)
def test_fitting_many_at_once_matches_fitting_each_alone(apart, name, parameters):
    together, alone = apart(probe_fit_many, name, parameters)
    np.testing.assert_allclose(together, alone, rtol=1e-5)
    assert len(np.unique(together)) == 4


def test_a_saved_network_is_rebuilt_with_the_same_forecasts(apart):
    np.testing.assert_array_equal(*apart(probe_saving))


@pytest.mark.parametrize(
    "parameters",
    [{"units": [4, 0]}, {"units": [4], "layers": 2}, {"activation": "step"}, {"dropout": 1}],
    ids=str,
)
def test_a_bad_parameter_is_named(apart, parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        apart(probe_details, "ffnn", parameters)


def test_a_seed_gives_the_same_forecasts_with_one_worker_and_two(capfd):
    data, models = dataset_of(seasonal_values(), 12), ["ffnn(dropout=0.1)", "lstm"]
    one, two = (
        fb.run(models, data=data, horizon=6, windows=1, jobs=jobs, cache=False) for jobs in (1, 2)
    )
    for model in models:
        expected = forecasts_of(one, model).quantiles
        np.testing.assert_array_equal(forecasts_of(two, model).quantiles, expected)
        curves = one.evaluation.fit(cell_of(one, model)).curves
        assert len(curves["training"]) > len(curves["validation"]) > 1
    assert "tensorflow" not in "".join(capfd.readouterr()).lower()
