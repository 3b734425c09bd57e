"""Numbers as people write them: marks, units and flags."""

import numpy as np
import pandas as pd
import pytest

from tests.core.reading.reading import csv, days, read, refusal, series, values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1\u202f234,5", "1 000", "0,5"], [1234.5, 1000, 0.5]),
        (["1'234.50", "2", "3"], [1234.5, 2, 3]),
        (["1,23,456.5", "2", "3"], [123456.5, 2, 3]),
        (["$1,200.00", "($35.50)", "$ -"], [1200, -35.5, 0]),
        (["12,5 €", "−3,5 €", "4,5-"], [12.5, -3.5, -4.5]),
        (["12.5%", "3 %", "0"], [12.5, 3, 0]),
        (["12.5", " 3 ", "+1e-3"], [12.5, 3, 0.001]),
        (["1.5", "n/a", "NULL", ".", "#N/A", "2"], [1.5, None, None, None, None, 2]),
        (["1 200,50 Kč", "3,5 Kč", "4 Kč"], [1200.5, 3.5, 4]),
        (["AUD 1,200.50", "-AUD 3", "AUD (4)"], [1200.5, -3, -4]),
        (["1.5 kWh", "2 kWh", "3kWh"], [1.5, 2, 3]),
        (["120¹", "1.5 p", ": c", "2.5*", "***", "3 [e]"], [120, 1.5, None, 2.5, None, 3]),
        (["0.125", "1.250", "2.375"], [0.125, 1.25, 2.375]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, expected):
    text = "".join(f"{day};{cell}\n" for day, cell in zip(days(len(cells)), cells, strict=True))
    assert values(read("date;sales\n" + text)) == expected


def test_a_mark_with_two_fair_readings_is_refused_until_settled():
    text = "date;sales\n2024-01-01;987\n2024-01-02;1.234\n2024-01-03;1.100\n"
    assert "--decimal" in refusal(text)
    assert values(read(text, decimal=",")) == [987, 1234, 1100]
    assert values(read(text, decimal=".")) == [987, 1.234, 1.1]
    assert values(read(csv(days(2), ['"1,234"', "987"]))) == [1234, 987]


@pytest.mark.parametrize("row", ["{}.03.2024\t1.234", '{}.03.2024,"1,234"', "2024-03-{},1.234 €"])
def test_dotted_dates_and_euros_put_a_lone_mark_in_doubt(row):
    head = "date\tsales" if "\t" in row else "date,sales"
    assert "--decimal" in refusal("\n".join([head, *map(row.format, range(11, 21))]))


@pytest.mark.parametrize("cells", [["$5", "€6", "$7"], ["12.5%", "0.125", "0.25"]])
def test_mixed_units_are_refused_in_one_series_and_told_among_several(cells, caplog):
    assert "mixes units" in refusal(csv(days(3), cells))
    rows = [f"s{n},{day},{cell}" for n, cell in enumerate(cells) for day in days(3)]
    read("\n".join(["id,date,y", *rows]))
    assert "mixes units" in caplog.text


def test_credit_and_debit_are_not_dropped_as_flags():
    assert "row 2" in refusal(csv(days(3), ["5 cr", "6 dr", "7 cr"]))


def test_one_odd_unit_is_found_in_any_column():
    rows = [f"{day},5 kWh,7 kWh" for day in days(1500)]
    rows[701] = rows[701].replace("7 kWh", "1 MWh")
    assert "column 'b': it mixes units" in refusal("\n".join(["date,a,b", *rows]))


def test_dollars_have_no_decimal_comma():
    assert values(read("date\tsales\n2024-01-01\t$4,078\n2024-01-02\t$1,200\n")) == [4078, 1200]


def test_flags_and_guards_against_formulas_are_dropped():
    cells = ["3.5 s", "4.5(P)", "n.d.", "unavailable", "'-6.5"]
    assert values(read(csv(days(5), cells))) == [3.5, 4.5, None, None, -6.5]


def test_a_value_below_a_limit_is_half_of_it_and_is_told(caplog):
    cells = ["<1", "4", "< 0.5", ">100", "≤2", "<1"]
    assert values(read(csv(days(6), cells))) == [0.5, 4, 0.25, 100, 1, 0.5]
    assert "'sales' has 5 values given only as a limit" in caplog.text


def test_a_statistics_offices_flags_may_be_on_values_and_on_gaps():
    cells = ["1 bdep", ": @C", "2 e@N", ": m", "3#", "5", "---", "4 |C"]
    assert values(read(csv(days(8), cells))) == [1, None, 2, None, 3, 5, None, 4]
    assert "row 2" in refusal(csv(days(3), ["5 m", "6", "7"]))


def measured(low, high):
    return np.random.default_rng(0).uniform(low, high, 40).round(1)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    ("code", "low", "high"),
    [
        *[(-9999, 0, 50_000), (-999, 900, 1100), (-999.9, -30, 40), (-99.99, 320, 420)],
        *[(-99.9, -25, 35), (-9.99, 0, 2), (9999, 990, 1030), (999.9, 0, 30), (99.99, 0, 3)],
        *[(-8888, 0, 9), (-32768, -400, 900), (9.96921e36, 0, 1), (99999, 0, 500), (-99, 0, 30)],
    ],
)
def test_a_code_far_outside_the_data_is_a_gap(code, low, high, dtype, caplog):
    numbers = measured(low, high)
    numbers[[5, 6, 30]] = code
    frame = pd.DataFrame({"date": days(40), "level": numbers.astype(dtype)})
    assert [n for n, value in enumerate(values(read(frame))) if value is None] == [5, 6, 30]
    assert "column 'level'" in caplog.text
    assert None not in values(read(frame, na_values="none"))


@pytest.mark.parametrize(
    ("value", "low", "high", "name"),
    [
        *[(999, 200, 900, "level"), (-999, -800, 800, "level"), (-99.9, -60, 60, "level")],
        *[(-99.99, 5, 90, "sales"), (99, 0, 5, "level"), (5000, 0, 9, "level"), (0, 900, 999, "y")],
        (999, 99.5, 99.5, "price"),
    ],
)
def test_a_real_value_is_no_code(value, low, high, name):
    numbers = np.append(measured(low, high), value)
    assert values(read(csv(days(41), numbers, f"date,{name}"))) == numbers.tolist()


def test_a_code_is_judged_within_its_series_and_may_be_named():
    frame = pd.DataFrame({"date": days(40), "a": measured(1, 9), "b": 999.0})
    assert series(read(frame))["b"] == [999] * 40
    assert values(read(csv(days(3), [4, -1, 5]), na_values=-1)) == [4, None, 5]
    assert "--na-values" in refusal(frame, na_values="x")


def test_a_code_in_a_covariate_is_missing_too():
    frame = pd.DataFrame({"date": days(41), "y": 1.5, "heat": np.append(measured(1, 9), -9999)})
    assert np.isnan(read(frame, past="heat").dataset.panel.past.values[-1, 0])
