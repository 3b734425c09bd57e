"""How a history is prepared for every model but the baselines."""

from collections.abc import Iterator

from forecast_bench import StepRecord, hookimpl


@hookimpl
def register_steps() -> Iterator[StepRecord]:
    for name, order, default, implementation, summary in (
        ("bounds", 20, True, "bounds:Bounds", "Keeps forecasts above a floor and below a ceiling"),
        # Before holidays, or each first of a month would pass for one.
        (
            "month_days",
            30,
            True,
            "special_days.steps:MonthDaysStep",
            "Allows for paydays and other days of the month",
        ),
        ("holidays", 40, True, "special_days.steps:HolidaysStep", "Allows for public holidays"),
        ("robust", 45, True, "outliers:Robust", "Sets spikes and disruptions aside"),
    ):
        yield StepRecord(
            name, summary, f"{__name__}.{implementation}", default=default, order=order
        )
