from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from forecast_bench import InputError
from forecast_bench.report import output
from forecast_bench.report.output import TABLE_SUFFIXES, check_output, replacing, write_table
from tests.core.report.readers import read_back

FRAME = pd.DataFrame(
    {
        "id": ["007", "Café, 2"],
        "ds": pd.to_datetime(["2024-01-31", "2024-02-29"]),
        "y": [1.2345678901234e-20, np.nan],
    }
)
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_parts_are_written_as_one_table_at_full_precision(suffix):
    write_table(iter([FRAME, FRAME]), f"out{suffix}")
    found = read_back(f"out{suffix}", "id")
    assert found["id"].tolist() == FRAME["id"].tolist() * 2
    assert pd.to_datetime(found["ds"]).tolist() == FRAME["ds"].tolist() * 2
    np.testing.assert_allclose(found["y"], FRAME["y"].tolist() * 2, rtol=1e-15)


@pytest.mark.parametrize("suffix", [".csv", ".json", ".xlsx"])
def test_zoned_stamps_keep_their_offsets(suffix):
    stamps = pd.date_range("2024-10-27 02:00+02:00", periods=2, freq="h").tz_convert("Europe/Paris")
    write_table(FRAME.assign(ds=stamps), f"out{suffix}")
    expected = ["2024-10-27T02:00:00+02:00", "2024-10-27T02:00:00+01:00"]
    assert read_back(f"out{suffix}", "id")["ds"].tolist() == expected


def test_text_that_a_spreadsheet_would_run_stays_text():
    cells = ["=1+1", "+A1", "-A1", "@SUM(A1)", "{=A1}", "-5"]
    frame = pd.DataFrame({"id": cells, "=B1": -1.5})
    write_table(frame, "out.csv")
    write_table(frame, "out.xlsx")
    found = read_back("out.csv", "id")
    assert found["id"].tolist() == ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "{=A1}", "-5"]
    assert found["'=B1"].tolist() == [-1.5] * 6
    assert read_back("out.xlsx", "id")["id"].tolist() == cells


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(suffix):
    def parts():
        yield FRAME
        raise KeyboardInterrupt

    path = Path(f"out{suffix}")
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(parts(), path)
    assert (path.read_text(), list(Path().iterdir())) == ("old", [path])


def test_a_replaced_file_keeps_its_permissions_and_its_links():
    Path("real.csv").write_text("old")
    Path("real.csv").chmod(0o600)
    Path("link.csv").symlink_to("real.csv")
    with replacing("link.csv") as partial:
        partial.write_text("new")
    assert (Path("real.csv").read_text(), Path("real.csv").stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("path", "words"),
    [("out.txt", ".csv"), ("absent/out.csv", "folder"), ("in.csv", "input"), ("link.csv", "input")],
)
def test_an_unusable_output_is_refused(path, words):
    Path("in.csv").write_text("data")
    Path("link.csv").symlink_to("in.csv")
    with pytest.raises(InputError, match=words):
        check_output(path, TABLE_SUFFIXES, ["-", Path("in.csv").absolute()])


def test_more_rows_than_a_sheet_holds_are_refused(monkeypatch):
    monkeypatch.setattr(output, "SHEET_ROWS", 4)
    with pytest.raises(InputError, match="parquet"):
        write_table([FRAME, FRAME], "out.xlsx")
