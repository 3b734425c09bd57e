"""How a history is prepared for every model but the baselines."""

from collections.abc import Iterator

from forecast_bench import StepRecord, hookimpl

_CALENDAR = "special_days.steps"
_STEPS = (
    ("exclude", 10, None, "exclude:Exclude", "Leaves out periods, such as 2020-03..2021-06"),
    ("bounds", 20, True, "bounds:Bounds", "Keeps forecasts above a floor and below a ceiling"),
    # Before holidays, or each first of a month would pass for one.
    ("month_days", 30, True, f"{_CALENDAR}:MonthDaysStep", "Allows for days such as paydays"),
    ("holidays", 40, True, f"{_CALENDAR}:HolidaysStep", "Allows for holidays and working days"),
    ("robust", 45, True, "robust.step:Robust", "Sets spikes and disruptions aside"),
    ("transform", 60, None, "transform:Transform", "log, sqrt, box-cox, difference or returns"),
)


@hookimpl
def register_steps() -> Iterator[StepRecord]:
    for name, order, default, code, summary in _STEPS:
        explains = code.startswith(_CALENDAR)
        yield StepRecord(
            name, summary, f"{__name__}.{code}", default=default, order=order, explains=explains
        )
    # Before the calendar and the spikes, which it explains in part.
    yield StepRecord(
        "effects",
        "Allows for known covariates, such as prices, in a model that takes none",
        "forecast_bench_plugins.shared.effects:Effects",
        covariates=("known",),
        order=25,
    )
