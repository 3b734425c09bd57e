"""The PyTorch networks. Functions named `probe_*` run in another interpreter, with PyTorch."""

from dataclasses import replace

import numpy as np
import pytest

from forecast_bench import InputError, Panel, Spec, run
from forecast_bench.forecasting.state import State
from forecast_bench.registry import Registry
from tests.panels import dataset_of, forecasts_of, seasonal_values
from tests.plugins.shared.apart import interpreter_for

pytestmark = pytest.mark.skipif(
    bool(Registry().models["attention"].missing), reason="needs the torch extra"
)

MIXING = ["dilated-cnn", "dilated-cnn-2d", "stacked-lstm"]
PANEL = Panel.from_series(seasonal_values(2, 60), dated=True)


@pytest.fixture(scope="module")
def apart():
    with interpreter_for("attention") as interpreter:
        yield lambda probe, *arguments: interpreter.submit(probe, *arguments).result()


def fit(name, history, spec, **parameters):
    return Registry().models.find(name).load()(**parameters).fit(history, spec)


def probe_lead(name, mix):
    """The follower's error, where it repeats the leader's step a day later."""
    steps = np.random.default_rng(0).normal(size=(2, 601))
    walks = np.array([steps[0, 1:], steps[0, :-1] + 0.3 * steps[1, 1:]]).cumsum(axis=1)
    panel = Panel.from_series(walks, dated=True)
    fitted = fit(name, panel.until(np.full(2, 540)), Spec(1), mix=mix)
    cuts = [np.full(2, origin) for origin in range(540, 600)]
    forecasts = [fitted.predict(panel.until(cut), panel.future(cut, 1)).mean[1, 0] for cut in cuts]
    return np.abs(forecasts - walks[1, 540:]).mean()


def probe_forecasts(name, seeds):
    from forecast_bench_plugins.shared.networks.network import trainer_for

    forecasts = []
    for seed in seeds:
        fitted = fit(name, PANEL, Spec(3, (12,), seed=seed), dropout=0.1, units=8, epochs=4)
        trainer_for.cache_clear()
        fitted = State.of(fitted).restored()
        forecasts.append(fitted.predict(PANEL, PANEL.future(PANEL.lengths, 3)).quantiles)
    return forecasts


def probe_group(panel, parameters, name="dilated-cnn"):
    return fit(name, panel, Spec(3), epochs=1, **parameters).describe().details["mixed_series"]


def probe_against_conv1d(dilation):
    """The last output of our layers, and of PyTorch's dilated convolutions at their weights."""
    import torch
    from torch.nn import functional

    from forecast_bench_plugins.torch_nets.layers import Dilated

    fitted = fit(
        "dilated-cnn",
        PANEL,
        Spec(1),
        dilation=dilation,
        lags=13,
        units=5,
        epochs=1,
        activation="relu",
    )
    body = Dilated(fitted.regressor.config, channels=2, kernel=dilation, across=False)
    sequence = torch.randn(4, 13, 2)
    hidden = sequence.transpose(1, 2)
    for depth, layer in enumerate(body.layers):
        kernel = layer.weight.unflatten(1, (dilation, -1)).transpose(1, 2)
        padded = functional.pad(hidden, ((dilation - 1) * dilation**depth, 0))
        hidden = functional.conv1d(padded, kernel, layer.bias, dilation=dilation**depth).relu()
    field = dilation ** len(body.layers)
    return body(sequence).detach().numpy(), hidden[..., -1].detach().numpy(), field


@pytest.mark.parametrize("name", MIXING)
def test_mixing_finds_that_one_series_leads_another(apart, name):
    assert apart(probe_lead, name, None) < 0.7 * apart(probe_lead, name, False)


@pytest.mark.parametrize("dilation", [2, 3])
def test_the_layers_are_causal_dilated_convolutions_that_cover_the_window(apart, dilation):
    ours, reference, field = apart(probe_against_conv1d, dilation)
    np.testing.assert_allclose(ours, reference, atol=1e-6)
    assert ours.any()
    assert field / dilation < 13 <= field


@pytest.mark.parametrize("name", [*MIXING, "attention"])
def test_forecasts_depend_on_the_seed_alone(apart, name):
    first, other, again = apart(probe_forecasts, name, [1, 2, 1])
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_seed_gives_the_same_forecasts_with_one_worker_and_two():
    data, models = dataset_of(seasonal_values(), 12), ["stacked-lstm", "attention"]
    one, two = (run(models, data=data, horizon=6, windows=1, jobs=n, cache=False) for n in (1, 2))
    for model in models:
        expected = forecasts_of(one, model).quantiles
        np.testing.assert_array_equal(forecasts_of(two, model).quantiles, expected)


def test_only_series_on_one_clock_are_mixed_and_many_only_when_asked(apart):
    many = Panel.from_series(seasonal_values(8, 60), dated=True)
    assert apart(probe_group, PANEL, {}) == 2
    assert apart(probe_group, replace(PANEL, dated=False), {"mix": True}) == 1
    assert apart(probe_group, many, {}) == 1
    assert apart(probe_group, many, {"mix": True}) == 8


def test_a_series_that_starts_late_is_mixed_too(apart):
    early, late = seasonal_values(2, 60)
    panel = Panel.from_series([early, late[-2:]], starts=[0, 58], dated=True)
    assert apart(probe_group, panel, {}) == 2


def test_attention_needs_units_that_its_heads_divide(apart):
    with pytest.raises(InputError, match="heads"):
        apart(probe_group, PANEL, {"units": 10, "heads": 4}, "attention")
