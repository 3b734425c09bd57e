"""Whether a model does what its record says."""

from __future__ import annotations

import json
from dataclasses import replace

import numpy as np

from forecast_bench.errors import InputError
from forecast_bench.evaluation.selection import Selection
from forecast_bench.model import FitInfo, describe_fit
from forecast_bench.pipeline.failure import Failure
from forecast_bench.testing import outputs, samples
from forecast_bench.testing.finding import Fault
from forecast_bench.testing.trial import BATCH_ROUNDING, Trial, differ


def capabilities(trial: Trial) -> None:
    record = trial.subject.config.record
    if record.uncertainty == "native" and trial.forecast.quantiles is None:
        raise Fault(
            "it claims uncertainty='native', and gives no quantiles",
            "Return quantiles, or leave the tag out to get conformal intervals.",
        )
    _description(trial)
    if record.scope == "ensemble":
        _members(trial)
    trial.require_steady()
    if record.any_rows:
        _any_rows(trial)
    other_seed = replace(samples.SPEC, seed=1)
    if not record.seeded and differ(trial.forecast, trial.anew(trial.panel, other_seed)):
        raise Fault(
            "it claims seeded=False, and its forecasts change with the seed",
            "Leave the tag out, or every seed will be given one seed's stored forecasts.",
        )
    if record.covariates:
        _covariates(trial)


def _description(trial: Trial) -> None:
    mend = "Let describe return a FitInfo, with one entry a series and JSON values in details."
    if not isinstance(info := describe_fit(trial.forecaster), FitInfo):
        raise Fault(f"describe returned {type(info).__name__}, not a FitInfo", mend)
    for name in ("forms", "log_likelihood", "parameters", "observations"):
        if (values := getattr(info, name)) is not None and len(values) not in (0, len(trial.panel)):
            raise Fault(f"describe has {len(values)} {name} for {len(trial.panel)} series", mend)
    try:
        json.dumps(dict(info.details))
    except TypeError as error:
        raise Fault(f"the details of describe are not JSON ({error})", mend) from None


def _members(trial: Trial) -> None:
    selection = Selection()
    try:
        for name in trial.forecaster.members:
            selection.member(name)
    except InputError as error:
        mend = "Let choose_members give selectors of the models in `available`."
        raise Fault(f"it chose a member that cannot run ({error})", mend) from None


def _any_rows(trial: Trial) -> None:
    rows, mend = [2, 0, 2], "Look each series' fit up by history.rows, or leave the tag out."
    try:
        found = trial.predict(trial.forecaster, trial.panel.take(rows))
    except Exception as error:
        cause = Failure.of(error).cause
        raise Fault(f"it claims any_rows, and fails on some of the rows ({cause})", mend) from None
    if differ(trial.forecast.take(np.array(rows)), found, BATCH_ROUNDING):
        raise Fault("it claims any_rows, and forecasts some of the rows differently", mend)


def _covariates(trial: Trial) -> None:
    kinds = trial.subject.config.record.covariates
    if unknown := set(kinds) - {"past", "known", "static"}:
        mend = "Give covariates a tuple of 'past', 'known' and 'static'."
        raise Fault(f"there is no kind of covariate named {min(unknown)!r}", mend)
    panel = samples.with_covariates(trial.panel, kinds)
    forecaster = trial.fit(panel)
    forecast = trial.predict(forecaster, panel)
    outputs.require_valid(forecast, len(panel))
    for kind in kinds:
        other = samples.with_other_values(panel, kind)
        if not (
            differ(forecast, trial.predict(forecaster, other))
            or differ(forecast, trial.anew(other))
        ):
            raise Fault(
                f"it claims {kind} covariates, and they change nothing",
                f"Use history.{kind}, or take '{kind}' out of covariates so that users are told.",
            )
