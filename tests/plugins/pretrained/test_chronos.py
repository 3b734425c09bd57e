"""These download amazon/chronos-bolt-tiny; Chronos-2 and 3 get small random weights."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.testing import assert_conforms
from tests.panels import cell_of, dataset_of, forecasts_of, seasonal_values
from tests.plugins.elsewhere import elsewhere

pytestmark = pytest.mark.peers

TINY = "amazon/chronos-bolt-tiny"
BOLT = f"chronos-bolt(model='{TINY}')"
HORIZON, DECILES = 6, [level / 10 for level in range(1, 10)]
SERIES = [y[:length] for y, length in zip(seasonal_values(), (40, 60, 51), strict=True)]
KNOWN = [np.cos(np.arange(len(y))) for y in SERIES]


def run(model, **fields):
    data = dataset_of(SERIES, 12, **fields)
    return fb.run([model], data=data, horizon=HORIZON, windows=1, jobs=1, cache=False, plain=True)


def bolts_own_deciles_and_a_copy(folder):
    import torch
    from chronos import BaseChronosPipeline

    pipeline = BaseChronosPipeline.from_pretrained(TINY)
    pipeline.model.save_pretrained(folder)
    contexts = [torch.tensor(y[:-HORIZON], dtype=torch.float32) for y in SERIES]
    return np.array([pipeline.predict_quantiles(one, HORIZON, DECILES)[0][0] for one in contexts])


def small_chronos_2_and_its_deciles(folder):
    import torch
    from chronos import Chronos2Pipeline
    from chronos.chronos2 import Chronos2Model
    from chronos.chronos2.config import Chronos2CoreConfig

    torch.manual_seed(0)
    patches = dict.fromkeys(("input_patch_size", "input_patch_stride", "output_patch_size"), 8)
    settings = {"context_length": 128, "quantiles": DECILES, "use_reg_token": True, **patches}
    config = Chronos2CoreConfig(
        d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, initializer_factor=1.0
    )
    config.chronos_config, config.chronos_pipeline_class = settings, "Chronos2Pipeline"
    Chronos2Model(config).save_pretrained(folder)
    inputs = [
        {
            "target": y[:-HORIZON],
            "past_covariates": {"x": x[:-HORIZON]},
            "future_covariates": {"x": x[-HORIZON:]},
        }
        for y, x in zip(SERIES, KNOWN, strict=True)
    ]
    found, _ = Chronos2Pipeline.from_pretrained(folder).predict_quantiles(inputs, HORIZON, DECILES)
    return torch.cat(found).numpy()


def small_chronos_3_and_its_deciles(folder, frame):
    import torch
    from chronos import Chronos3Pipeline
    from chronos.chronos3 import Chronos3Config, Chronos3Model

    torch.manual_seed(0)
    patches = dict.fromkeys(("input_patch_size", "input_patch_stride", "output_patch_size"), 8)
    settings = {"context_length": 512, "quantiles": DECILES, "max_output_patches": 8, **patches}
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    model = Chronos3Model(Chronos3Config(**sizes, chronos_config=settings))
    for weights in model.parameters():  # some start at zero, and would hide the covariates
        weights.data += 0.2 * torch.randn_like(weights)
    model.save_pretrained(folder)
    pipeline, coming = Chronos3Pipeline.from_pretrained(folder), frame["target"].isna()
    found = pipeline.predict_df(
        frame[~coming],
        future_df=frame[coming].drop(columns=["target", "seen"]),
        prediction_length=HORIZON,
        quantile_levels=DECILES,
        cross_learning=False,
    )
    return found[list(map(str, DECILES))].to_numpy()


@pytest.mark.parametrize("freq", ["h", "MS"])  # trends are differenced only in coarse data
def test_chronos_3_gives_the_librarys_deciles_with_covariates(tmp_path, freq):
    stamps, random = pd.date_range("2020-01-01", periods=60, freq=freq), np.random.default_rng(0)
    frame = pd.DataFrame({"item_id": np.repeat(["a", "b"], 60), "timestamp": [*stamps] * 2})
    frame[["target", "seen", "plan"]] = random.normal(size=(120, 3))
    frame["target"] += np.arange(120.0)
    frame.loc[frame["timestamp"].isin(stamps[-HORIZON:]), ["target", "seen"]] = np.nan
    expected = np.sort(elsewhere(small_chronos_3_and_its_deciles, tmp_path / "small", frame))
    columns = {"id": "item_id", "target": "target", "past": "seen", "known": "plan"}
    found = fb.forecast(frame, HORIZON, "chronos-3(model='small')", plain=True, jobs=1, **columns)
    np.testing.assert_allclose(found[[f"q{level}" for level in DECILES]], expected, rtol=1e-4)
    if freq == "h":
        assert_conforms("chronos-3(model='small')")


def test_bolt_gives_the_librarys_deciles_from_the_hub_and_from_a_folder(tmp_path):
    expected = np.sort(elsewhere(bolts_own_deciles_and_a_copy, tmp_path / "copy"))
    for model in (BOLT, "chronos-bolt(model='copy')"):
        found = forecasts_of(run(model), model)
        np.testing.assert_allclose(found.quantiles[:, 0, :, 1:-1], expected, rtol=1e-5)
        np.testing.assert_allclose(found.mean[:, 0], expected[..., 4], rtol=1e-5)
    z80, z90, z975 = map(NormalDist().inv_cdf, (0.8, 0.9, 0.975))
    beyond = expected[..., 8] + (expected[..., 8] - expected[..., 7]) * (z975 - z90) / (z90 - z80)
    np.testing.assert_allclose(found.quantiles[:, 0, :, -1], beyond, rtol=1e-5)


def test_chronos_2_gives_the_librarys_deciles_with_covariates(tmp_path):
    expected = np.sort(elsewhere(small_chronos_2_and_its_deciles, tmp_path / "small"))
    model = "chronos-2(model='small')"
    result = run(model, known=fb.Covariates(("x",), np.concatenate(KNOWN)[:, None]))
    found = forecasts_of(result, model).quantiles[:, 0, :, 1:-1]
    np.testing.assert_allclose(found, expected, rtol=1e-4)
    assert_conforms(model)


def test_bolt_conforms():
    assert_conforms(BOLT)


def test_a_dataset_in_its_training_data_is_marked_and_scores_as_published(shared, monkeypatch):
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(shared / "upstream"))
    result = fb.run([BOLT], ["m4-hourly"], jobs=1, plain=True)
    assert cell_of(result, BOLT).may_have_seen
    # scripts/evaluation/results/chronos-bolt-tiny-in-domain.csv of the Chronos repository
    assert result.errors.loc["m4-hourly", BOLT] == pytest.approx(0.9348, rel=0.01)
    assert not cell_of(fb.run([BOLT], ["airline"], jobs=1), BOLT).may_have_seen


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("chronos-bolt(model='./absent')", "Cannot load './absent'"),
        (f"chronos-2(model='{TINY}')", "holds a ChronosBoltPipeline"),
    ],
)
def test_the_wrong_weights_are_told(model, cause):
    with pytest.raises(fb.InputError, match=cause):
        run(model)
