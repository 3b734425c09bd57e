"""Numbers as people write them: marks, units and flags."""

import pytest

from tests.core.reading.reading import csv, days, read, refusal, values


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
