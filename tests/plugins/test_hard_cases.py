"""Histories that are hard to forecast, each with its right result."""

import json
import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb

FOLDER = Path(__file__).parents[1] / "hard_cases"
LISTS = [FOLDER / f"{name}.json" for name in ("forecasting", "steps", "covariates")]
CASES = [case for one in LISTS if one.exists() for case in json.loads(one.read_text("utf-8"))]


@pytest.mark.parametrize("case", CASES, ids=lambda case: Path(case["file"]).stem)
def test_the_forecast_is_right(case, caplog):
    flags, expect = zip(case["args"][::2], case["args"][1::2], strict=True), case["expect"]
    options = {flag[2:]: int(value) if value.isdigit() else value for flag, value in flags}
    with caplog.at_level(logging.INFO):
        table = fb.forecast(FOLDER / case["file"], case["horizon"], jobs=1, **options)
    assert all(words in caplog.text.lower() for words in expect.get("message_has", ()))
    assert len(table) == expect["series"] * case["horizon"]

    first = table[: case["horizon"]]
    for key, place in (("first_ds", 0), ("last_ds", -1)):
        assert key not in expect or first.ds.iloc[place] == pd.Timestamp(expect[key])
    if truth := expect.get("truth"):
        assert np.abs(first.forecast - truth).sum() / np.abs(truth).sum() <= expect["max_wape"]

    judged = table[table.unique_id.astype(str).str.startswith(expect.get("ids_from", ""))]
    for key, values in (("between", judged.forecast), ("band_within", judged.filter(like="q0."))):
        low, high = expect.get(key, (-np.inf, np.inf))
        assert low <= values.to_numpy().min() <= values.to_numpy().max() <= high
