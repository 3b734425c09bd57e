"""Tables from Excel and OpenDocument workbooks, by way of the text of their cells."""

import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import python_calamine

from forecast_bench.errors import InputError
from forecast_bench.reading.formats.header import HEAD_ROWS, find_header
from forecast_bench.reading.formats.sources import File, check_size
from forecast_bench.reading.parse.cells import kind_of
from forecast_bench.reading.table import RawTable
from forecast_bench.wording import listed, quoted


def read_workbook(file: File, sheet: str | None) -> RawTable:
    """The named sheet, or the only visible one that holds figures."""
    source = file.source
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        check_size(sum(one.file_size for one in archive.infolist()), source)
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        names = [
            one.name
            for one in book.sheets_metadata
            if (one.visible == python_calamine.SheetVisibleEnum.Visible and sheet is None)
            or one.name.casefold() == str(sheet).casefold()
        ]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for name in names
        }
    except python_calamine.CalamineError as error:
        raise InputError(f"{source} is no readable workbook ({error}); save it again.") from error
    if len(names) > 1 and any(
        {"ds", "forecast"} <= set(map(str, row)) for row in sheets[names[0]][:1]
    ):
        names = names[:1]  # as `forecast` writes it; the other sheets are views of this one
    if len(names) > 1:
        names = [name for name in names if _holds_figures(sheets[name])] or names[:1]
    if len(names) != 1:
        cause = "several sheets hold data" if names else f"there is no sheet {quoted(sheet)}"
        choices = listed(names or book.sheet_names, 20)
        raise InputError(f"{source}: {cause}; give --sheet with one of {choices}.")
    rows = [list(map(_cell_text, row)) for row in sheets[names[0]]]
    header = find_header(rows[:HEAD_ROWS])
    table = header.table(
        header.fitted(dict(enumerate(rows[header.body :], header.body)), source), source
    )
    notes = (f"sheet {quoted(names[0])}",) * (len(sheets) > 1) + table.notes
    return replace(table, separator=";", notes=notes)  # text may have either decimal mark


def _holds_figures(rows: Sequence[Sequence[object]]) -> bool:
    cells = (cell for row in rows[:HEAD_ROWS] for cell in row)
    return sum(kind_of(_cell_text(cell)).is_figure for cell in cells) >= 6


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, float) and re.fullmatch(r"-?\d{1,3}\.\d{3}", str(cell)):
        return f"{cell}0"  # so that it cannot be taken for thousands
    if isinstance(cell, datetime.datetime):
        # A sheet keeps times as fractions of a day, which can fall just short of the second.
        nearest = (cell + datetime.timedelta(milliseconds=2)).replace(microsecond=0)
        return (nearest if abs(nearest - cell).total_seconds() <= 0.002 else cell).isoformat()
    if isinstance(cell, datetime.timedelta):  # a time of day that may be 24:00
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell.value if isinstance(cell, python_calamine.CellError) else str(cell)
