"""A table in each format, from frames of the same columns. Text stays text in a spreadsheet."""

from __future__ import annotations

import io
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from forecast_bench.report.stamps import stamps_as_text

SHEET_DIGITS = 15  # Excel rounds a number to so many
# A leading sign starts a formula too, unless the whole cell is a plain number.
_FORMULA = r"^(?=[\t\r]|\s*[=@+-])(?![+-]?\d*\.?\d+$)"


def write(frames: Iterable[pd.DataFrame], path: Path) -> None:
    others = {".json": _write_json, ".parquet": _write_parquet, ".xlsx": _write_workbook}
    others.get(path.suffix.lower(), _write_delimited)(map(_with_plain_labels, frames), path)


def _with_plain_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns of numbers, times or text. Ids come in any type, and even in a mix of types."""
    frame = frame.copy(deep=False)
    for name, column in list(frame.items()):
        if column.dtype.kind not in "biufM":
            codes, labels = pd.factorize(column)
            plain = pd.Series(list(labels))
            if plain.dtype.kind not in "biufM":
                plain = pd.Series([_text(label) for label in labels], dtype=object)
            elif (codes < 0).any():
                plain = plain.convert_dtypes()
            frame[name] = plain.reindex(codes).set_axis(frame.index)
    return frame


def _text(label: object) -> str:
    raw = label if isinstance(label, bytes) else str(label).encode(errors="backslashreplace")
    return raw.decode(errors="backslashreplace")


def _with_text_stamps(frame: pd.DataFrame) -> pd.DataFrame:
    stamps = [name for name, kind in frame.dtypes.items() if kind.kind == "M"]
    return frame.assign(**{str(name): stamps_as_text(frame[name]) for name in stamps})


def _defused(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run."""

    def defuse(cell: object) -> object:
        return re.sub(_FORMULA, "'", cell) if isinstance(cell, str) else cell

    safe = frame.copy(deep=False)
    for name in (name for name, kind in frame.dtypes.items() if kind.kind in "OU"):
        codes, cells = pd.factorize(frame[name])
        safe[name] = pd.Series([*map(defuse, cells), None], dtype=object).to_numpy()[codes]
    return safe.rename(columns=defuse)


def _write_delimited(frames: Iterable[pd.DataFrame], path: Path) -> None:
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    with path.open("w", encoding="utf-8", newline="") as file:
        for place, frame in enumerate(frames):
            _with_text_stamps(_defused(frame)).to_csv(
                file, sep=separator, index=False, header=place == 0, lineterminator="\n"
            )


def _records(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Rows of Python values, with None for whatever is missing or infinite."""
    for first in range(0, len(frame), 10_000):
        part = frame.iloc[first : first + 10_000]
        cells = part.astype(object)
        absent = part.isna() | cells.isin([float("inf"), float("-inf")])
        yield from cells.mask(absent, None).itertuples(index=False, name=None)


def _write_json(frames: Iterable[pd.DataFrame], path: Path) -> None:
    # pandas' own writer rounds to 15 decimal places, which loses tiny values.
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        lead = "\n"
        for frame in frames:
            names = list(frame.columns)
            for row in _records(_with_text_stamps(frame)):
                record = dict(zip(names, row, strict=True))
                file.write(lead + json.dumps(record, ensure_ascii=False))
                lead = ",\n"
        file.write("\n]\n")


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables, pa.table({}))
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _write_workbook(frames: Iterable[pd.DataFrame], path: Path) -> None:
    with workbook(path) as book:
        fill_sheet(book, add_sheet(book), frames)


@contextmanager
def workbook(path: Path) -> Iterator[Any]:
    """One of xlsxwriter's. Each sheet must be written from the top down."""
    import xlsxwriter

    # Zipped in memory: after a failed write, xlsxwriter's archive prints a traceback when freed.
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": scratch})
        yield book
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(*error.args[0].args) from None  # the error behind it
    path.write_bytes(content.getbuffer())


def add_sheet(book: Any, name: str | None = None) -> Any:
    sheet = book.add_worksheet(name)
    # The general `write` would make formulas and links of some text.
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
    return sheet


def fill_sheet(
    book: Any,
    sheet: Any,
    frames: Iterable[pd.DataFrame],
    top: int = 0,
    formats: Mapping[Any, str] | None = None,
) -> None:
    """A table with its headings in the row `top`. `formats` has some columns' number formats."""
    if not top:
        sheet.freeze_panes(1, 0)
    row, formats = top + 1, formats or {}
    for frame in frames:
        frame, own = _for_sheet(_with_plain_labels(frame))
        texts = [formats.get(name, text) for name, text in zip(frame.columns, own, strict=True)]
        styles = {text: book.add_format({"num_format": text}) for text in dict.fromkeys(texts)}
        if row == top + 1:
            sheet.set_column(0, frame.shape[1] - 1, 18)
            left, right = (book.add_format({"bold": 1} | to) for to in ({}, {"align": "right"}))
            for column, name in enumerate(frame.columns):
                sheet.write(top, column, str(name), right if name in formats else left)
        for cells in _records(frame):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell, styles[texts[column]])
            row += 1


def _for_sheet(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The frame and its columns' number formats. A sheet has no zones, nor dates before 1900."""
    frame, formats = frame.copy(deep=False), []
    for name, column in list(frame.items()):
        formats.append("General")
        if column.dtype.kind in "iu" and (column.abs() >= 10**SHEET_DIGITS).any():
            frame[name] = column.astype("string")
        if column.dtype.kind != "M":
            continue
        if column.dt.tz is not None or column.dt.year.min() <= 1900:
            frame[name] = stamps_as_text(column)
        else:
            timed = (column != column.dt.normalize()).any()
            formats[-1] = "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"
    return frame, formats
