"""Seasonal naive, through the whole harness, against figures that others have published."""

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


def seasonal_naive(datasets):
    result = fb.run(models="seasonal-naive", datasets=list(datasets), jobs=1)
    return result.scores.set_index("dataset")


def test_m1_m3_and_tourism():
    scores = seasonal_naive(FEV | TOURISM_MAPE)
    for name, (mase, wql) in FEV.items():
        assert scores.loc[name, "mase"] == pytest.approx(mase, abs=0.002), name
        assert scores.loc[name, "wql"] == pytest.approx(wql, abs=0.0005), name
    for name, mape in TOURISM_MAPE.items():
        assert scores.loc[name, "mape"] == pytest.approx(mape, abs=0.005), name


def test_m4(shared, monkeypatch):
    monkeypatch.setenv("FORECAST_BENCH_DATA", str(shared / "upstream"))
    scores = seasonal_naive(M4)
    for name, published in M4.items():
        ours = list(scores.loc[name, ["smape", "mase", "wql"]])
        assert ours == pytest.approx(published, abs=0.0005), name
