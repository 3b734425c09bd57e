"""Seasonal naive, through the whole harness, against figures that others have published."""

import numpy as np
import pytest

import forecast_bench as fb

# MASE and WQL from autogluon/fev, benchmarks/chronos_zeroshot/results. Its yearly Tourism
# figure cannot be had from the competition's series, so that set is checked by MAPE alone.
FEV = {
    "m1-yearly": (4.894322, 0.209296),
    "m1-quarterly": (2.077537, 0.149502),
    "m1-monthly": (1.314461, 0.191463),
    "m3-yearly": (3.171710, 0.166533),
    "m3-quarterly": (1.425344, 0.101252),
    "m3-monthly": (1.146205, 0.148545),
    "tourism-quarterly": (1.698989, 0.119375),
    "tourism-monthly": (1.630940, 0.104182),
}
# Athanasopoulos et al. (2011), as quoted in Oreshkin et al. (2020), Table 15.
TOURISM_MAPE = {"tourism-yearly": 23.61, "tourism-quarterly": 16.46, "tourism-monthly": 22.56}
# sMAPE and MASE from the M4 competition's evaluation; WQL from Chronos's in-domain results.
M4 = {"m4-hourly": (13.912, 1.193, 0.048309), "m4-weekly": (9.161, 2.777, 0.063399)}


class NoSpread:
    """The published WQL is that of seasonal naive standing for every quantile."""

    def fit(self, history, spec):
        self.spec = spec
        return self

    def predict(self, history, future):
        season, steps = self.spec.season, np.arange(self.spec.horizon)
        mean = history.tail(season)[:, steps % season]
        return fb.Forecast.normal(mean, np.zeros_like(mean), self.spec)


def scores(datasets):
    """The built-in model's scores and those with no spread, each by dataset."""
    models = ["seasonal-naive", NoSpread]
    result = fb.run(
        models=models, datasets=list(datasets), uncertainty="native", plain=True, jobs=1
    )
    table = result.scores.set_index(["model", "dataset"])
    return table.loc["seasonal-naive"], table.loc["NoSpread"]


def test_m1_m3_and_tourism():
    ours, flat = scores(FEV | TOURISM_MAPE)
    for name, (mase, wql) in FEV.items():
        assert ours.loc[name, "mase"] == pytest.approx(mase, abs=0.002), name
        assert flat.loc[name, "wql"] == pytest.approx(wql, abs=0.0005), name
        assert ours.loc[name, "wape"] == pytest.approx(wql, abs=0.0005), name
    for name, mape in TOURISM_MAPE.items():
        assert ours.loc[name, "mape"] == pytest.approx(mape, abs=0.005), name


def test_m4(shared, monkeypatch):
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(shared / "upstream"))
    ours, flat = scores(M4)
    for name, published in M4.items():
        found = [*ours.loc[name, ["smape", "mase"]], flat.loc[name, "wql"]]
        assert found == pytest.approx(published, abs=0.0005), name
