import bz2
import datetime
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from forecast_bench.reading import limits
from forecast_bench.reading.formats import sources
from tests.core.reading.reading import coming, csv, days, read, refusal, series, stamps, values

IDS = ("Café", "NA")
ROWS = [[name, day, f"{1000 + n}.25"] for name in IDS for n, day in enumerate(days(15))]
TABLE = "\n".join(map(",".join, [["shop", "date", "sales"], *ROWS])) + "\n"
EXPECTED = {name: [1000.25 + n for n in range(15)] for name in IDS}
HEAD, BODY = TABLE.split("\n", 1)

SAVED = {
    "semicolons and decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "tabs": TABLE.replace(",", "\t"),
    "bars": TABLE.replace(",", "|"),
    "spaces after commas": TABLE.replace(",", ", "),
    "quotes after spaces": '"' + TABLE.strip().replace(",", '", "').replace("\n", '"\n"') + '"\n',
    "windows line ends": TABLE.replace("\n", "\r\n"),
    "doubled line ends": TABLE.replace("\n", "\r\r\n"),
    "old mac line ends": TABLE.replace("\n", "\r") + "\n",
    "capitals": f"{HEAD.upper()}\n{BODY}",
    "trailing separators": TABLE.replace("\n", ",\n"),
    "trailing separators below the header": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "empty rows": "\n\n" + TABLE.replace("\nNA", "\n \n,,\nNA", 1) + ",,\n\n",
    "title": f"Sales, by shop\n\n{TABLE}",
    "padded title": f"Sales 2024,,\n{TABLE}",
    "details": f"Report,Sales\nExported,2024-05-06\nRows,30\n\n{TABLE}",
    "comments": f"# from the till, v2\n# 2024-05-06\n{TABLE}",
    "separator line": "sep=;\n" + TABLE.replace(",", ";"),
    "units": f"{HEAD}\n,,EUR\n{BODY}",
    "groups": f"Keys,,Amounts\n{TABLE}",
    "total": f"{TABLE}Total,,30217.5\n",
    "total first": f"{HEAD}\nTotal,,30217.5\n{BODY}",
    "total first, named at its end": f"{HEAD}\n,,30217.5,Grand total\n{BODY}",
    "subtotals": TABLE.replace("\nNA", "\nCafé Total,,15108.75\nNA", 1) + "NA Total,,15108.75\n",
    "repeated header": TABLE.replace("\nNA", f"\n{HEAD}\nNA", 1),
    "numbered notes": f"{TABLE}\nNote,1,Provisional figures\nExported,,\n,2024-05-06 10:11,\n",
    "notes": f"{TABLE}\nSource: the till, as of May, by shop, in euros\n",
    "row numbers": "".join(
        f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(TABLE.split())
    ),
    "a separator in a note": "note,"
    + TABLE.replace("\n", "\n,").replace(",NA", "a;b\tc,NA", 1)[:-1],
    "decomposed accent": TABLE.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_the_way_a_table_is_saved_makes_no_difference(text):
    reading = read(text)
    assert (series(reading), coming(reading)) == (EXPECTED, stamps("2024-01-16"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_is_decoded(encoding):
    Path("sales.csv").write_text(TABLE, encoding=encoding)
    assert series(read("sales.csv")) == EXPECTED


@pytest.mark.parametrize("name", ["Straße", "Logroño", "São Paulo", "Århus", "Joe’s", "5 m³"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_few_accents_among_figures_come_back_as_typed(name, encoding):
    Path("sales.csv").write_text(TABLE.replace("Café", name), encoding=encoding)
    reading = read("sales.csv")
    assert list(series(reading)) == [name, "NA"]
    assert ("--encoding" in reading.summary) == (encoding == "cp1252")


@pytest.mark.parametrize("name", ["a→b", "x≥1", "✓", "Ã©", "±½", "北京", "a\u2028b", "😀"])
@pytest.mark.parametrize("piped", [False, True])
def test_valid_utf8_is_never_taken_for_another_encoding(name, piped, monkeypatch):
    text = TABLE.replace("Café", name)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert list(series(read("-" if piped else text))) == [name, "NA"]


@pytest.mark.parametrize(
    "encoding",
    [
        "utf-8-sig",
        "UTF_8_SIG",
        "utf8",
        "latin-1",
        "ISO-8859-15",
        "windows-1252",
        "utf-16",
        "utf-16le",
    ],
)
def test_an_encoding_may_have_any_of_its_names(encoding):
    Path("sales.csv").write_text(TABLE, encoding=encoding)
    assert series(read("sales.csv", encoding=encoding)) == EXPECTED
    assert "--encoding" in refusal("sales.csv", encoding="no such")


@pytest.mark.parametrize("name", ["-", "sales", "sales.xls"])
@pytest.mark.parametrize("kind", ["utf-8", "utf-16", "cp1252", "workbook", "parquet"])
def test_content_counts_where_the_name_does_not(name, kind, monkeypatch):
    if kind == "workbook":
        content = Path(workbook(Data=[HEAD.split(","), *CELLS])).read_bytes()
    else:
        content = FRAME.to_parquet() if kind == "parquet" else TABLE.encode(kind)
    name = "sales.pq" if (name, kind) == ("sales.xls", "parquet") else name
    Path(name).write_bytes(content)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert series(read(name)) == EXPECTED


@pytest.mark.parametrize(
    "typed", ["New\u00a0York", "New York\u00a0", "New\u202fYork", "\u200bNew York"]
)
@pytest.mark.parametrize("kind", [str, object, "category"])
def test_a_space_of_another_kind_makes_no_second_id(typed, kind):
    frame = pd.DataFrame({"city": ["New York", typed] * 2, "date": days(4), "y": [1, 2, 3, 4]})
    assert series(read(frame.astype({"city": kind}))) == {"New York": [1, 2, 3, 4]}


def test_compressed_text_may_be_piped(monkeypatch):
    piped = io.BytesIO(gzip.compress(TABLE.encode()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    assert series(read("-")) == EXPECTED


def test_a_rare_encoding_can_be_named():
    Path("sales.csv").write_text(TABLE, encoding="mac_roman")
    assert series(read("sales.csv", encoding="mac_roman")) == EXPECTED
    assert "--encoding" in refusal("sales.csv", encoding="utf-8")


def test_whatever_is_skipped_is_told():
    summary = read(f"Sales\n\n{TABLE}Total,,9\n").summary
    assert "skipped 1 row above the data ('Sales')" in summary
    assert "skipped 1 row below the data, from row 34" in summary


@pytest.mark.parametrize(
    "header", ["", "Title\n", "Report,Sales\nDate,Visits\n", "d,n\n(day),(k)\n"]
)
def test_no_row_of_two_columns_is_taken_for_the_header(header):
    assert values(read(header + "2024-01-01,1\n2024-01-02,2\n2024-01-03,3\n")) == [1, 2, 3]


def test_a_lone_column_counts_steps_and_keeps_its_gaps():
    reading = read("sales\n1.5\n2.5\n\n4.5\n")
    assert (values(reading), coming(reading)) == ([1.5, 2.5, None, 4.5], [5])


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".BZ2", bz2), (".xz", lzma)])
def test_compressed_files_are_read_and_measured(suffix, module, monkeypatch):
    path = Path(f"sales.csv{suffix}")
    path.write_bytes(module.compress(TABLE.encode()))
    monkeypatch.setattr(sources, "_BLOCK", 64)
    assert (series(read(path)), read(path).name) == (EXPECTED, "sales")
    monkeypatch.setattr(limits, "FILE_BYTES", 500)
    assert "limit" in refusal(path)


def test_an_archive_must_hold_one_file():
    with zipfile.ZipFile("sales.zip", "w") as archive:
        archive.writestr("sales.csv", TABLE)
    assert series(read("sales.zip")) == EXPECTED
    with zipfile.ZipFile("sales.zip", "a") as archive:
        archive.writestr("more.csv", TABLE)
    assert "'more.csv'" in refusal("sales.zip")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b""),
        ("a.csv", b"date,sales"),
        ("a.csv", bytes(range(256)) * 9),
        ("a.csv.gz", gzip.compress(TABLE.encode())[:-20]),
        ("a.csv.gz", b"plain"),
        ("a.xlsx", b"PK\x03\x04\0\0\0\0 cut short"),
        ("a.parquet", b"PAR1 cut short"),
        ("a.json", b"[]"),
        ("a.xls", b"<html><table><tr><td>1</td></tr></table></html>"),
        ("a.tsf", b"@data\n"),
    ],
)
def test_a_broken_file_is_refused_by_name(name, content):
    Path(name).write_bytes(content)
    assert name in refusal(name)


def test_a_missing_file_or_a_folder_is_refused():
    assert "absent.csv" in refusal("absent.csv")
    assert "Cannot read ." in refusal(".")
    assert "pandas, Polars or Arrow" in refusal([1, 2, 3])


@given(
    place=st.integers(0, len(TABLE)),
    cut=st.integers(0, 30),
    junk=st.text('",;\n\r\0 x-9.', max_size=4),
)
def test_a_damaged_table_is_read_or_refused_but_never_crashes(place, cut, junk):
    from forecast_bench import InputError

    try:
        found = series(read(TABLE[:place] + junk + TABLE[place + cut :] + "\n"))
    except InputError as error:
        assert "sales.csv" in str(error)  # noqa: PT017
    else:
        assert sum(value is not None for one in found.values() for value in one) >= 26


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("NA,2024-01-03,1,002.25", "row 19: there are more cells"),
        ('"NA,2024-01-03,1002.25', "row 19"),
        ("NA,2024-01-03,about 9", "row 19, column 'sales': 'about 9' is not a number"),
        ("NA,2024-01-03,#DIV/0!", "row 19, column 'sales'"),
        ('NA,2024-01-03,"12,5"', "--decimal"),
        ("NA,,1002.25", "row 19, column 'date'"),
        (",2024-01-03,1002.25", "row 19, column 'shop'"),
    ],
)
def test_a_faulty_row_is_named(line, words):
    assert words in refusal(TABLE.replace("NA,2024-01-03,1002.25", line))


def workbook(**sheets):
    with xlsxwriter.Workbook("book.xlsx", {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place + 1, 1, row)
    return "book.xlsx"


CELLS = [[name, datetime.date.fromisoformat(day), float(value)] for name, day, value in ROWS]


def test_a_workbook_is_read_from_its_only_sheet_with_figures():
    path = workbook(About=[["Read me"]], Data=[["Sales"], [], HEAD.split(","), *CELLS])
    assert series(read(path)) == EXPECTED


def test_a_workbook_with_two_tables_needs_a_sheet():
    path = workbook(Old=[HEAD.split(","), *CELLS[:15]], New=[HEAD.split(","), *CELLS])
    assert "--sheet with one of 'Old', 'New'" in refusal(path)
    assert series(read(path, sheet="new")) == EXPECTED


def test_a_workbook_keeps_minutes_and_names_its_own_rows():
    times = pd.date_range("2024-01-01", periods=50, freq="10min").to_pydatetime()
    rows = [["time", "load"], *([time, 1.125] for time in times)]
    assert coming(read(workbook(Data=rows))) == stamps("2024-01-01 08:20")
    rows[5][1] = "high"
    assert "row 7, column 'load'" in refusal(workbook(Data=rows))


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#N/A"])
@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("place", [0, 4, 8])
def test_a_workbooks_errors_are_refused_as_in_text(error, across, place):
    lines = [["shop", *days(9)], ["a", *range(11, 20)]]
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(lines if across else [["date", *days(9)], lines[1]]):
            sheet.write_row(number, 0, line) if across else sheet.write_column(0, number, line)
        sheet.write_formula(*((1, place + 1) if across else (place + 1, 1)), "=1/0", None, error)
    if error == "#N/A":
        assert set(values(read("book.xlsx"))) - {None} == set(range(11, 20)) - {11 + place}
    else:
        assert f"'{error}' is not a number" in refusal("book.xlsx", missing="zero")


def test_stored_numbers_are_never_taken_for_thousands():
    rows = [["date", "rate"], *zip(days(3), [250, 1.125, 300], strict=True)]
    assert values(read(workbook(Data=rows))) == [250, 1.125, 300]
    assert values(read(pd.DataFrame(rows[1:], columns=rows[0], dtype=object))) == [250, 1.125, 300]
    rows = [["date", "rate"], *zip(days(3), ["1.234,5", 1.125, "2,5"], strict=True)]
    assert "row 4" in refusal(workbook(Data=rows))


FRAME = pd.DataFrame(CELLS, columns=HEAD.split(","))
DATED = FRAME.assign(date=pd.to_datetime(FRAME["date"]))
FRAMES = {
    "date objects": FRAME,
    "text": FRAME.astype(str),
    "objects": DATED.astype(object),
    "categories": DATED.astype({"shop": "category", "date": "category"}),
    "nullable": DATED.convert_dtypes(),
    "pyarrow": DATED.convert_dtypes(dtype_backend="pyarrow"),
    "periods": DATED.assign(date=DATED["date"].dt.to_period("D")),
    "two levels": DATED.set_index(["shop", "date"]),
    "series": DATED.set_index(["shop", "date"])["sales"],
    "filtered": DATED.iloc[np.r_[14:-1:-1, 15:30]],
    "a column a series": DATED.pivot(index="date", columns="shop", values="sales"),
    "a row a series": DATED.pivot(index="shop", columns="date", values="sales"),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_frames_of_any_types_are_read_and_left_unchanged(frame):
    before = frame.copy()
    reading = read(frame)
    assert (series(reading), coming(reading)) == (EXPECTED, stamps("2024-01-16"))
    assert frame.equals(before)


@pytest.mark.parametrize("name", ["date objects", "two levels", "a column a series"])
def test_parquet_is_read_with_its_index(name):
    FRAMES[name].to_parquet("sales.parquet")
    assert series(read("sales.parquet")) == EXPECTED


def test_a_bare_series_counts_steps_or_years():
    assert coming(read(pd.Series([1.5, 2.5, 3.5]))) == [4]
    assert coming(read(pd.Series([1.5, 2.5, 3.5], [2001, 2002, 2003]))) == [2004]
    assert "no rows" in refusal(DATED.iloc[:0])


def test_files_of_one_period_are_series_named_after_them():
    for name in ("north", "south"):
        Path(f"{name}.csv").write_text(csv(days(3), header=f"date,{name} sales"))
    assert list(series(read(["north.csv", "south.csv"]))) == ["north", "south"]
    assert list(series(read("*th.csv"))) == ["north", "south"]


def test_files_of_successive_periods_continue_their_series():
    for name, rows in (("late", ROWS[8:15] + ROWS[23:]), ("early", ROWS[:8] + ROWS[15:23])):
        Path(f"{name}.csv").write_text("\n".join([HEAD, *map(",".join, rows)]), encoding="utf-8")
    assert series(read(["late.csv", "early.csv"])) == EXPECTED


def test_files_that_repeat_ids_are_told_apart_and_named_in_faults():
    for name in "ab":
        Path(f"{name}.csv").write_text(TABLE, encoding="utf-8")
    assert list(series(read(["a.csv", "b.csv"]))) == ["a/Café", "a/NA", "b/Café", "b/NA"]
    Path("b.csv").write_text(TABLE + "NA,2024-01-15,1\n", encoding="utf-8")
    assert "b.csv, row 32" in refusal(["a.csv", "b.csv"])


TSF = """# An example
@attribute series_name string
@attribute start_timestamp date
@frequency quarterly
@horizon 2
@data
T1:2000-01-01 00-00-00:1,2,?,4
T2:1990-04-01 00-00-00:5,6,7
"""


def test_a_monash_file_keeps_its_horizon_and_each_series_its_own_end():
    reading = read(TSF)
    assert series(reading) == {"T1": [1, 2, None, 4], "T2": [5, 6, 7]}
    assert coming(reading) + coming(reading, row=1) == stamps("2001-01-01", "1991-01-01")
    assert (reading.dataset.windows.horizon, reading.dataset.panel.dated) == (2, False)
    assert "row 8" in refusal(TSF.replace("6", "six"))


@pytest.mark.parametrize(
    ("name", "options", "count", "observed"),
    [
        ("upstream/total-annual-rainfall-in-inches-.csv", {}, 1, 100),
        ("upstream/wolfer-sunspot-numbers-1770-to-1.csv", {}, 1, 100),
        ("upstream/*_data.csv", {"target": "Close"}, 7, 8806),
        ("upstream/day.csv", {"target": "cnt"}, 1, 731),
        ("upstream/Hourly-train.csv", {}, 414, 353_500),
        ("upstream/EURUSD_15m_BID_sample.csv", {"target": "Close", "aggregate": "last"}, 1, 14_876),
        ("data/ETTh1.csv.gz", {}, 7, 7 * 17_420),
        ("data/ecb_euro_rates.csv.gz", {}, 8, 8 * 7142),
        ("data/car_parts.csv.gz", {}, 2674, 136_374 - 6122),
        ("data/bike_sharing_hourly.csv.gz", {"target": "cnt"}, 1, 17_379),
        ("data/m4_weekly.csv.gz", {}, 359, 371_579),
        ("data/tsf/m1_yearly_dataset.tsf", {}, 181, 4515),
        ("data/tsf/tourism_quarterly_dataset.tsf", {}, 427, 42_544),
        ("data/tsf/ausgrid_weekly_sample.tsf", {}, 299, 46_644),
    ],
)
def test_real_files_have_their_published_sizes(shared, name, options, count, observed):
    panel = read(shared / name, **options).dataset.panel
    assert (len(panel), np.isfinite(panel.values).sum()) == (count, observed)


def test_a_real_file_with_repeated_stamps_is_refused(shared):
    message = refusal(shared / "data/eurusd_15min_2016.csv.gz", target="Close")
    assert "2016-03-27 00:00 is a duplicate" in message


def test_exports_that_share_a_boundary_day_are_one_series():
    Path("first.csv").write_text(csv(days(10), [1] * 10))
    Path("second.csv").write_text(csv(days(10, "2024-01-10"), [2] * 10))
    assert "second.csv, row 2: 2024-01-10 is a duplicate of first.csv, row 11" in refusal("*.csv")
    assert values(read("*.csv", aggregate="last")) == [1] * 9 + [2] * 10


def test_files_are_joined_by_the_names_of_their_keys():
    Path("a.csv").write_text("store,item,date,y\n1,x,2024-01-01,1\n2,y,2024-01-01,3\n")
    Path("b.csv").write_text("item,store,date,y\nx,1,2024-01-02,2\ny,2,2024-01-02,4\n")
    assert series(read("*.csv", id=["*tore", "item"])) == {"1/x": [1, 2], "2/y": [3, 4]}
    for name, row in (("a", "1,y,2024-01-01,5\n"), ("b", "y,1,2024-01-02,6\n")):
        Path(f"{name}.csv").write_text(Path(f"{name}.csv").read_text() + row)
    assert series(read("*.csv")) == {"1/x": [1, 2], "2/y": [3, 4], "1/y": [5, 6]}


@pytest.mark.parametrize("first", [[1, 2, 3], [0, 1, 2], [0, 1], [0], [7, 2, 5]])
def test_a_first_row_of_numbers_like_the_rest_is_data(first):
    rows = np.vstack([first, np.random.default_rng(0).integers(9, size=(20, len(first)))])
    reading = read(pd.DataFrame(rows).to_csv(index=False, header=False))
    assert list(series(reading).values()) == rows.T.tolist()
    assert "no header row" in reading.summary


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_first_row_that_only_numbers_the_columns_is_a_header_and_is_told(width, index):
    rows = np.random.default_rng(0).normal(size=(20, width))
    reading = read(pd.DataFrame(rows).to_csv(index=index))
    assert list(series(reading).values()) == rows.T.tolist()
    assert "the numbers in row 1 taken as the header" in reading.summary


@pytest.mark.parametrize("orient", ["records", "values", "columns"])
def test_json_is_refused_under_any_name(orient):
    text = pd.DataFrame(ROWS).to_json(orient=orient, indent=1)
    assert "is not CSV" in refusal(text)
