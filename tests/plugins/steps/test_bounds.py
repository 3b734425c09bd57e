import numpy as np
import pandas as pd
import pytest

from forecast_bench import Covariates, Forecast, InputError, Panel, Spec
from forecast_bench_plugins.smoothing.ets import ETS
from forecast_bench_plugins.smoothing.theta import Theta
from forecast_bench_plugins.steps.bounds import Bounds
from tests.panels import with_steps
from tests.plugins.steps.days import forecast_of, noisy, panel_of, told

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def bounds_of(panel, horizon, seasons=(1,), value=True, **options):
    """[series, horizon, 2] for the panel's last values."""
    origins, spec = panel.lengths - horizon, Spec(horizon, seasons, **options)
    history = panel.until(origins)
    restore = Bounds(value).fit(history, spec).prepare(history).restore
    return restore(Forecast(np.ones((len(panel), horizon))), panel.future(origins, horizon)).bounds


@pytest.mark.parametrize("whole", [1, 100])
@pytest.mark.parametrize("length", [80, 130, 400])
def test_a_share_that_nears_the_whole_never_passes_it(length, whole):
    odds = np.linspace(-1.5, 3.3, length) + np.random.default_rng(0).normal(0, 0.08, (40, length))
    panel = Panel.from_series(np.pad(whole / (1 + np.exp(-odds)), ((0, 0), (0, 26)), "edge"))
    highest = forecast_of(Theta(), panel, 26, (1,)).quantiles.max(axis=(1, 2))
    assert np.mean(highest <= whole) >= 0.95
    assert told(panel.take([0])) == f"never above {whole}"


def test_a_rate_that_keeps_coming_close_to_100_never_passes_it():
    rates = 100 - np.random.default_rng(0).exponential(2, (20, 120))
    assert (bounds_of(Panel.from_series(rates), 1)[..., 1] == 100).all()


def test_growth_towards_100_is_not_stopped_there():
    rng = np.random.default_rng(0)
    walks = (0.3 + rng.normal(size=(300, 120))).cumsum(axis=1)
    rising = np.r_[50 + walks, np.exp(walks / 30)]
    rising *= 98 / rising.max(axis=1, keepdims=True)
    assert np.isfinite(bounds_of(Panel.from_series(rising), 1)[..., 1]).mean() < 0.01


def test_a_capacity_and_a_minimum_hold_until_they_are_passed():
    rooms = np.random.default_rng(0).normal(220, 25, 200).round().clip(190, 240)
    rooms[180] = 250
    panel = Panel.from_series([rooms])
    early, spec = panel.until(np.array([150])), Spec(5)
    assert told(early, (1,)) == "never below 190; never above 240"
    fitted = with_steps(ETS(), early, spec)
    assert fitted.predict(early, panel.future(early.lengths, 5)).quantiles.max() == 240
    assert fitted.predict(panel, panel.future(panel.lengths, 5)).quantiles.max() > 240


@pytest.mark.parametrize("length", [30, 500])
def test_counts_and_noise_seldom_show_a_bound(length):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(0.05, 30, (500, 1)), (500, length))
    panel = Panel.from_series(
        [*counts, *rng.normal(rng.uniform(50, 99, (500, 1)), 3, counts.shape)]
    )
    bounds = bounds_of(panel, 7, (7,))
    assert (bounds != [0, np.inf]).any(axis=(1, 2)).mean() < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_a_running_total_never_falls(seed):
    days = np.arange(100 + 60 * seed)
    total = np.random.default_rng(seed).poisson(3 + 150 * np.exp(-((days / 15 - 3) ** 2))).cumsum()
    panel = Panel.from_series([total])
    forecast = forecast_of(Theta(), panel, 30, (1,))
    assert forecast.quantiles.min() == total[-31]
    assert (np.diff(forecast.quantiles, axis=1) >= 0).all()
    assert told(panel, (1,)) == "never falls"


def test_a_short_rise_is_a_running_total_only_if_the_user_says_so():
    panel = Panel.from_series([np.arange(12.0)])
    assert (bounds_of(panel, 2)[..., 0] == 0).all()
    assert (bounds_of(panel, 2, value="rising")[..., 0] == 9).all()


@pytest.mark.parametrize(("seed", "days"), [(0, 14), (1, 90), (2, 500)])
def test_nights_are_zero_bands_included(seed, days):
    hours = pd.date_range("2024-03-01", periods=24 * days, freq="h")
    sun = np.maximum(np.sin((hours.hour.to_numpy() - 6) / 12 * np.pi), 0).round(6)
    panel = panel_of(hours, noisy(sun, seed, 0.3))
    forecast, night = forecast_of(ETS(), panel, 48, (24,)), sun[-48:] == 0
    assert not forecast.quantiles[0, night].any()
    assert not forecast.mean[0, night].any()
    assert (forecast.quantiles[0, ~night, -1] > 0).all()


def test_sundays_that_opened_at_this_time_last_year_may_open_again():
    days = pd.date_range("2023-01-01", "2024-12-14")
    sales = noisy(100.0 * ((days.day_of_week < 6) | (days.month == 12)))
    assert np.isinf(bounds_of(panel_of(days, sales), 14, (7,))[..., 1]).all()
    assert (bounds_of(panel_of(days, sales[:-100]), 14, (7,))[..., 1] == 0).sum() == 2


def test_a_flag_can_open_a_day_that_was_always_closed():
    is_open = 1.0 * (np.arange(140) % 7 < 6)
    is_open[-1] = 1
    panel = Panel.from_series([noisy(is_open)], known=Covariates(("open",), is_open[:, None]))
    assert np.flatnonzero(bounds_of(panel, 14, (7,))[0, :, 1] == 0).tolist() == [6]


def test_opening_hours_are_not_closed_when_the_clocks_change():
    hours = pd.date_range("2024-03-01", "2024-04-01 23:00", freq="h", tz="Europe/Berlin")
    sales = noisy(1.0 * ((hours.hour >= 8) & (hours.hour < 20)))
    panel = panel_of(hours.tz_convert(None), sales)
    closed = bounds_of(panel, 72, (24,), timezone="Europe/Berlin")[0, :, 1] == 0
    assert closed.any()
    assert not sales[-72:][closed].any()


def test_given_bounds_replace_the_found_ones():
    panel = Panel.from_series([np.arange(60.0)])
    assert forecast_of(ETS(), panel, 10, bounds=(None, 52)).quantiles.max() == 52
    assert told(panel, bounds=[-5, 57]) == (
        "never below -5; never above 57; 2 past values outside the bounds"
    )


@pytest.mark.parametrize("value", [100, "high", (1,), (5, 5), (9, 1), ("0", 1), (0, np.nan)])
def test_bad_bounds_are_refused(value):
    with pytest.raises(InputError, match="'bounds'"):
        Bounds(value)
