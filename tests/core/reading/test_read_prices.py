"""Trading days, and prices as returns."""

import holidays
import numpy as np
import pandas as pd
import pytest

import forecast_bench as fb
from forecast_bench.timeindex.calendars import DAY, HOUR, MONDAY, Steps
from forecast_bench.timeindex.exchanges import TradingSteps
from tests.core.reading.reading import coming, csv, days, read, refusal, series, stamps, values


def sessions(exchange, start, end, weekmask="Mon Tue Wed Thu Fri"):
    closed = holidays.financial_holidays(exchange, years=range(2015, 2031))
    return pd.bdate_range(start, end, freq="C", holidays=list(closed), weekmask=weekmask)


def prices(times, seed=0, **keys):
    walk = np.random.default_rng(seed).normal(0, 0.01, len(times)).cumsum()
    return pd.DataFrame({**keys, "date": times, "close": 100 * np.exp(walk)})


NEW_YORK = prices(sessions("XNYS", "2023-01-01", "2024-11-27"))  # to the eve of Thanksgiving


@pytest.mark.parametrize("exchange", ["XNYS", "XLON", "XETR", "XJPX", "XNSE", "XSHG", "XECB"])
def test_the_clock_goes_on_by_the_exchange_that_the_history_keeps(exchange):
    reading = read(prices(sessions(exchange, "2021-01-01", "2023-12-15")), season=None)
    assert exchange in reading.summary
    assert None not in values(reading)
    assert coming(reading, 260) == list(sessions(exchange, "2023-12-16", "2025-03-01")[:260])


def test_a_market_with_another_weekend():
    both = sessions("XSAU", "2021-01-01", "2024-06-30", "Sun Mon Tue Wed Thu")
    assert coming(read(prices(both[:-130])), 130) == list(both[-130:])


def test_hourly_bars_skip_whole_days():
    bars = [day + pd.Timedelta(hours=hour) for day in NEW_YORK["date"] for hour in range(10, 16)]
    reading = read(prices(bars[:-1]))
    assert coming(reading, 2) == stamps("2024-11-27 15:00", "2024-11-29 10:00")
    assert None not in values(reading)


@pytest.mark.parametrize(
    ("options", "day", "has_gaps"),
    [
        ({}, 29, False),
        ({"freq": "observed"}, 29, False),
        ({"freq": "B", "exchange": "nyse"}, 29, False),
        ({"freq": "B"}, 28, True),
        ({"freq": "D"}, 28, True),
        ({"exchange": "none"}, 28, True),
        ({"season": 5}, 28, True),
        ({"freq": "observed", "exchange": "none"}, 28, False),
    ],
)
def test_what_the_user_says_of_the_calendar_holds(options, day, has_gaps):
    reading = read(NEW_YORK, **options)
    assert (coming(reading)[0].day, None in values(reading)) == (day, has_gaps)


def test_an_office_keeps_its_weeks_whole():
    times = sessions("XLON", "2022-01-01", "2024-12-24")
    calls = 200 - 30 * times.day_of_week + np.random.default_rng(0).normal(0, 5, len(times))
    reading = read(pd.DataFrame({"date": times, "calls": calls}), season=None)
    assert (reading.dataset.seasons[0], coming(reading)) == (5, stamps("2024-12-25"))


def test_days_that_are_absent_by_chance_name_no_exchange():
    rng = np.random.default_rng(0)
    for length, share in [(40, 0.1), (70, 0.3), (300, 0.04), (300, 0.5)] * 10:
        times = pd.bdate_range("2023-11-01", periods=length)
        assert "closed" not in read(prices(times[rng.random(length) > share])).summary


def test_a_lost_day_is_a_gap_and_a_price_on_a_holiday_is_kept():
    times = pd.DatetimeIndex(NEW_YORK["date"]).delete(100).union([pd.Timestamp("2023-07-04")])
    reading = read(prices(times))
    assert (values(reading).count(None), len(values(reading))) == (1, len(times) + 1)
    assert coming(reading) == stamps("2024-11-29")


def test_exchanges_that_fit_alike_skip_only_the_days_that_they_share():
    """Frankfurt closes on Christmas Eve and Paris does not; a spring cannot tell them apart."""
    reading = read(prices(sessions("XETR", "2024-01-02", "2024-07-31")))
    assert {"XETR", "XPAR"} <= set(reading.options.exchange)
    after = coming(reading, 110)
    assert [day in after for day in stamps("2024-12-24", "2024-12-25")] == [True, False]


def test_a_named_exchange_serves_a_history_too_short_to_show_one():
    assert coming(read(NEW_YORK[-3:], exchange="XNYS"), 2) == stamps("2024-11-29", "2024-12-02")
    assert "XNYS" in refusal(NEW_YORK, exchange="Wall Street")
    assert "monthly" in refusal(csv(days(9, freq="MS")), exchange="XNYS")


@pytest.mark.parametrize(("step", "slots"), [(DAY, range(5)), (HOUR, [9, 10, 33, 34, 57, 105])])
def test_trading_steps_number_the_open_moments_in_order(step, slots):
    steps = Steps(step, MONDAY, step // 2, np.array(slots))
    calendar = TradingSteps.of(steps, ["XSHG"], np.array([19_000, 19_001]))
    every = steps.moments(steps.locate(np.array([19_002 * DAY])) + np.arange(2000))
    closed = holidays.financial_holidays("XSHG")
    is_open = np.array([day not in closed for day in pd.to_datetime(every, unit="us").date])
    numbers = calendar.locate(every)
    assert (calendar.is_open(every) == is_open).all()
    assert (np.diff(numbers) == is_open[:-1]).all()  # a closed one has the next open one's number
    assert (calendar.moments(numbers[is_open]) == every[is_open]).all()


def test_returns_are_those_of_pandas_and_span_a_gap():
    frame = pd.concat([prices(days(30), 1, stock="a"), prices(days(30)[4:], 2, stock="b")])
    frame = frame.reset_index(drop=True).drop([1, 9]).assign(volume=lambda f: f.index + 0.5)
    reading = read(frame, returns=True, target="close", past="volume")
    panel, expected = reading.dataset.panel, np.log(frame["close"]).groupby(frame["stock"]).diff()
    present = ~np.isnan(panel.values)
    assert panel.values[present] == pytest.approx(expected.dropna())
    assert (panel.stamps[present] == pd.to_datetime(frame["date"][expected.notna()])).all()
    assert (panel.past.values[present, 0] == frame["volume"][expected.notna()]).all()
    assert "52 log returns and 1 gap" in reading.summary


def test_what_has_no_returns_is_named(caplog):
    assert "is 0 at 2024-01-03" in refusal(csv(days(4), [1, 2, 0, 3]), returns=True)
    frame = pd.concat([prices(days(9), stock="old"), prices(days(9)[-1:], stock="new")])
    assert list(series(read(frame, returns=True, id="stock"))) == ["old"]
    assert "no returns, such as 'new'" in caplog.text
    assert "add up" in refusal(frame, returns=True, hierarchy="stock")
    with pytest.raises(fb.InputError, match="--compare"):
        fb.run("naive", data=NEW_YORK.assign(plan=1.0), compare="plan", returns=True)


def test_a_registered_dataset_takes_returns_in_every_way(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NEW_YORK.to_csv("stock.csv", index=False)
    (tmp_path / "datasets.yaml").write_text(
        "stock: {file: stock.csv}\nmoves: {file: stock.csv, returns: true}"
    )
    task = {"horizon": 1, "windows": 5, "cache": False, "baseline": "naive"}
    named = ["stock", "moves", "moves(returns=False)"]
    scores = fb.run("naive", named, returns=True, **task).scores.set_index("dataset")["mae"]
    closes = NEW_YORK["close"]
    assert scores.to_dict() == pytest.approx(
        dict.fromkeys(
            ["stock(returns=True)", "moves(returns=True)"],
            np.log(closes).diff().diff()[-5:].abs().mean(),
        )
        | {"moves(returns=False)": closes.diff()[-5:].abs().mean()}
    )
    own = fb.run("naive", data="stock.csv", returns=True, **task).scores["mae"]
    assert [*own, *fb.run("naive", "moves", **task).scores["mae"]] == pytest.approx(
        [scores.min()] * 2
    )


@pytest.mark.parametrize("options", [{}, {"freq": "observed"}])
def test_a_saved_model_continues_its_prices_and_its_calendar(options, tmp_path):
    earlier = NEW_YORK["date"] < "2024-09-01"  # Labor Day lies between the two files
    fb.fit(NEW_YORK[earlier], 2, "mean", returns=True, **options).save(tmp_path / "model")
    model, returns = fb.load(tmp_path / "model"), np.log(NEW_YORK["close"]).diff()
    split = NEW_YORK[-100:].assign(close=NEW_YORK["close"] / 4)
    for later in (NEW_YORK[~earlier], NEW_YORK, split):
        table = model.predict(later)
        assert table["ds"].tolist() == stamps("2024-11-29", "2024-12-02")
        assert table["forecast"].tolist() == pytest.approx([returns.mean()] * 2)
    one_day = model.predict(NEW_YORK[~earlier][:1], **({"freq": "B"} if options else {}))
    assert one_day["ds"][0] == pd.Timestamp("2024-09-04")
    assert one_day["forecast"][0] == pytest.approx(returns[: earlier.sum() + 1].mean())
    with pytest.raises(fb.InputError, match="fitted on returns"):
        model.predict(NEW_YORK, returns=False)


def test_bands_hold_on_the_stocks_returns_with_no_flag_for_the_calendar(shared):
    stocks = shared / "data" / "sp500_seven_stocks.csv.gz"
    task = {"horizon": 1, "test_size": 0.2, "cache": False, "baseline": "arima"}
    [row] = fb.run("arima", data=stocks, target="Close", returns=True, **task).scores.itertuples()
    assert row.coverage_80 == pytest.approx(0.8, abs=0.03)
    assert row.coverage_95 == pytest.approx(0.95, abs=0.015)
