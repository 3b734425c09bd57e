"""Daily series whose special days are known, dated without the library that the models use."""

import numpy as np
import pandas as pd
from dateutil.easter import easter
from pandas.tseries.holiday import USFederalHolidayCalendar

from forecast_bench import Panel, Spec
from forecast_bench.pipeline.prepare import summary
from forecast_bench_plugins.baselines.models import Naive
from tests.panels import with_steps

WEEK = np.array([1, 1, 1, 1, 1.1, 0.6, 0.4])


def american(days):
    """The federal holidays that close most offices."""
    names = USFederalHolidayCalendar().holidays(days[0], days[-1], return_name=True)
    major = names[names.str.contains("New Year|Memorial|^Independence|Labor|Thanks|Christmas")]
    return days.normalize().isin(major.index)


def german(days, bavarian=False):
    fixed = ["01-01", "05-01", "10-03", "12-25", "12-26"] + ["01-06", "08-15", "11-01"] * bavarian
    moving = [
        pd.Timestamp(easter(year)) + pd.Timedelta(days=offset)
        for year in set(days.year)
        for offset in [-2, 1, 39, 50] + [60] * bavarian
    ]
    return days.strftime("%m-%d").isin(fixed) | days.normalize().isin(moving)


def like_sundays(days, off):
    return 100 * np.where(off, WEEK[6], WEEK[days.day_of_week])


def noisy(expected, seed=0, size=0.04):
    return expected * np.exp(np.random.default_rng(seed).normal(0, size, np.shape(expected)))


def panel_of(days, *series, **options):
    return Panel.from_series(series, clock=days.to_numpy(), dated=True, **options)


def forecast_of(model, panel, horizon, seasons=(7,), **keywords):
    """Of the panel's last `horizon` values, from those before them."""
    origins = panel.lengths - horizon
    history = panel.until(origins)
    fitted = with_steps(model, history, Spec(horizon, seasons), **keywords)
    return fitted.predict(history, panel.future(origins, horizon))


def learnt(panel, **keywords):
    fitted = with_steps(Naive(), panel, Spec(7, (7,)), robust=False, bounds=False, **keywords)
    return fitted.input.steps[0]


def labels(panel, **keywords):
    """For each series, what the calendar's steps say of it."""
    steps = learnt(panel, **keywords).steps.values()
    alone = (panel.take([index]) for index in range(len(panel)))
    notes = ([note for step in steps for note in step.prepare(one).notes] for one in alone)
    return [", with ".join(note.text for note in own if note.number) for own in notes]


def told(panel, seasons=(7,), horizon=12, **keywords):
    """What the steps say that they did."""
    fitted = with_steps(Naive(), panel, Spec(horizon, seasons), **keywords)
    return summary(fitted.input.steps[0].notes, len(panel))
