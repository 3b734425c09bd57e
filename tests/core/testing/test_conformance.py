import pytest

import forecast_bench as fb
from forecast_bench.testing import assert_conforms, check_model
from tests.core.testing import faulty


def failures(model, **limits):
    return {one.check: one for one in check_model(model, **limits) if one.status == "failed"}


@pytest.mark.parametrize(
    "model", [faulty.Sound, faulty.FittedMean, faulty.NeedsLongSeries, faulty.SoundEnsemble]
)
def test_a_sound_model_conforms(model):
    assert_conforms(model)


@pytest.mark.parametrize(
    ("model", "check", "detail", "mend"),
    [
        (faulty.Transposed, "shapes", "(5, 4), not (4, 5)", "[series, horizon]"),
        (faulty.BareArray, "shapes", "ndarray, not a Forecast", "Return Forecast("),
        (faulty.ForgetsToReturn, "shapes", "fit returned NoneType", "returning an object"),
        (faulty.Raises, "shapes", "faulty.py:", "must forecast"),
        (faulty.Exits, "shapes", "status 3", "Raise an exception"),
        (faulty.always_nan, "finite", "falls back on 4 of 4", "returns NaN"),
        (faulty.Unseeded, "repeatable", "one seed", "spec.seed"),
        (faulty.HoldsALock, "pickling", "_thread.lock", "__getstate__"),
        (faulty.ForgetsWhenPickled, "pickling", "forecasts differently", "__getstate__"),
        (faulty.WritesToInput, "inputs", "read-only", ".copy()"),
        (faulty.ForcesAWrite, "inputs", "predict changes", ".copy()"),
        (faulty.RemembersLaterOrigins, "no-state", "later origin", "only read"),
        (faulty.RemembersLaterFits, "no-state", "later values", "class-level"),
        (faulty.misnames_the_horizon, "shapes", "argument: 'h'", "any of horizon"),
        (faulty.ForecastsInFit, "later-origin", "the same forecast", "Forecast in predict"),
        (faulty.at_most_a_season, "other-tasks", "horizon of 12", "returns [horizon]"),
        (faulty.NeedsDates, "other-tasks", "faulty.py:", "no dates"),
        (faulty.TakesRoots, "negative", "NaN or infinity", "Forecast.fallback"),
        (faulty.PoolsItsSeries, "independence", "which others", "scope='global'"),
        (faulty.DividesBySpread, "constant", "NaN or infinity", "Forecast.fallback"),
        (faulty.NeedsAWholeSeason, "short", "IndexError", "Forecast.fallback"),
        (faulty.EnsembleNeedingWindows, "short", "IndexError", "Refusal"),
        (faulty.ClaimsGaps, "gaps", "NaN or infinity", "gaps=True"),
        (faulty.ClaimsIntervals, "capabilities", "no quantiles", "leave the tag out"),
        (faulty.ClaimsCovariates, "capabilities", "change nothing", "history.known"),
        (faulty.ClaimsAnyRows, "capabilities", "any_rows", "history.rows"),
        (faulty.ClaimsNoSeed, "capabilities", "seeded=False", "Leave the tag out"),
        (faulty.EnsembleOfStrangers, "capabilities", "'stranger'", "choose_members"),
        (faulty.Misdescribes, "capabilities", "not JSON", "FitInfo"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_fault_fails_its_own_check_and_no_other(model, check, detail, mend):
    failed = failures(model)
    assert list(failed) == [check]
    assert detail in failed[check].detail
    assert mend in failed[check].mend


@pytest.mark.parametrize(
    ("model", "check"), [(faulty.Infinite, "finite"), (faulty.Crossing, "quantiles")]
)
def test_a_fault_in_every_forecast_is_first_told_by_its_own_check(model, check):
    assert next(iter(failures(model))) == check


def test_a_model_that_hangs_is_stopped_and_not_tried_again():
    found = {one.check: one for one in check_model(faulty.Hangs, timeout=0.5)}
    assert "over 0.5 s" in found.pop("shapes").detail
    assert {one.status for one in found.values()} == {"skipped"}


def test_the_pytest_helper_lists_each_failure_with_its_mend():
    with pytest.raises(AssertionError, match=r"FAILED +independence.*\n +Mend: Declare scope"):
        assert_conforms(faulty.PoolsItsSeries)


def test_a_bad_parameter_is_bad_input_and_not_a_failed_check():
    with pytest.raises(fb.InputError, match="no parameter 'speed'"):
        check_model("naive(speed=2)")


def test_the_command_tells_failure_by_its_status(cli):
    assert "Sound: 0 failed" in cli("check", f"{faulty.__file__}:Sound").stdout
    told = cli("check", f"{faulty.__file__}:Unseeded", status=1).stdout
    assert "FAILED  repeatable" in told
    assert "did you mean 'naive'" in cli("check", "niave", status=2).stderr
