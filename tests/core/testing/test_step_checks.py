import pytest

import forecast_bench as fb
from forecast_bench.testing import check_model
from forecast_bench.testing.step_checks import STEP_CHECKS
from tests.core.testing import faulty_steps as faulty

FAULTS = [
    (faulty.DropsAValue, "shapes", "the shape of its values"),
    (faulty.BareValues, "shapes", "ndarray, not Prepared"),
    (faulty.DropsQuantiles, "shapes", "drops the quantiles"),
    (faulty.NeedsQuantiles, "no-quantiles", "faulty_steps.py:"),
    (faulty.GoesByRow, "any-order", "its place"),
    (faulty.KnowsOnlyItsOwn, "new-series", "KeyError"),
    (faulty.Smooths, "causal", "1 later"),
    (faulty.PreparesInFit, "causal", "the same values"),
    (faulty.HoldsALock, "pickling", "_thread.lock"),
    (faulty.RestoresFromTheLastCall, "no-state", "later origin"),
    (faulty.RemembersLaterFits, "no-state", "later values"),
    (faulty.StartsFromTheFitsEnd, "past-origin", "came after"),
    (faulty.TakesLogarithms, "awkward", "infinity"),
    (faulty.RestoresInPlace, "inputs", "changes what it is given"),
]


def found(step):
    record = step if isinstance(step, str) else fb.StepRecord("step", "", step, default=True)
    return {one.check: one for one in check_model(record)}


@pytest.mark.parametrize(
    "step",
    [faulty.Sound, "robust", "bounds", "holidays", "month_days", "exclude=1993..1994-03"]
    + [f"transform={kind}" for kind in ("log", "box-cox", "returns")],
)
def test_a_sound_step_passes_every_check(step):
    findings = found(step)
    assert [str(findings[name]) for name in STEP_CHECKS if findings[name].status != "passed"] == []
    assert findings["registration"].status == ("passed" if isinstance(step, str) else "skipped")


@pytest.mark.parametrize(("step", "check", "detail"), FAULTS)
def test_a_fault_fails_its_own_check_and_no_other(step, check, detail):
    failed = {name: one for name, one in found(step).items() if one.status == "failed"}
    assert list(failed) == [check]
    assert detail in failed[check].detail


def test_every_check_can_fail():
    assert {check for _, check, _ in FAULTS} == set(STEP_CHECKS)


def test_a_step_that_never_acts_is_not_said_to_pass():
    assert {one.status for one in found(faulty.Idle).values()} == {"skipped"}


@pytest.mark.parametrize(("step", "said"), [("transform", "=VALUE"), ("transform=cube", "sqrt")])
def test_a_step_needs_a_good_value(step, said):
    with pytest.raises(fb.InputError, match=said):
        check_model(step)
