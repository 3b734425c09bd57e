import numpy as np
import pandas as pd

import forecast_bench as fb
from tests.plugins.steps.days import american, like_sundays, noisy
from tests.plugins.steps.test_moving_effects import DAYS, FACTORS


def test_what_all_six_steps_learnt_is_saved_and_not_fitted_again(tmp_path, caplog):
    expected = like_sundays(DAYS, american(DAYS)) * FACTORS["Ramadan"] * (1 + (DAYS.day == 15))
    frame = pd.DataFrame({"ds": DAYS, "y": noisy(expected)})[-1500:]
    options = {"model": "theta", "exclude": "2023-08", "transform": "box-cox", "jobs": 1}
    with caplog.at_level("INFO"):
        fitted = fb.fit(frame[:-330], horizon=60, **options)
    assert all(told in caplog.text for told in ("Ramadan", "holidays of US", "days of the month"))
    fitted.save(tmp_path / "model")
    first, again = (one.predict(frame[:-310]) for one in (fitted, fb.load(tmp_path / "model")))
    pd.testing.assert_frame_equal(first, again)
    assert np.abs(first["forecast"] / expected[-310:-250] - 1).mean() < 0.05
