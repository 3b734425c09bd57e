"""Tables from delimited text. Every cell stays text until its role is known."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from forecast_bench.errors import InputError
from forecast_bench.reading.formats.header import HEAD_ROWS, Header, Row, find_header
from forecast_bench.reading.parse.cells import kind_of
from forecast_bench.reading.table import TEXT, RawTable, is_empty
from forecast_bench.reading.vocabulary import is_total
from forecast_bench.wording import quoted

_SEPARATORS = "\t;|,"  # the comma last, since decimal commas are as regular as any separator
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_delimited(text: bytes, source: str, separator: str | None) -> RawTable:
    """`text` is in UTF-8."""
    first = enumerate(islice(_LINE.finditer(text), HEAD_ROWS))
    lines = [
        line[0] for _, line in takewhile(lambda one: one[0] < 30 or one[1].end() < 2**18, first)
    ]
    decoded = [line.decode() for line in lines]
    separator = _separator(separator, decoded)
    reader = csv.reader(decoded, delimiter=separator, skipinitialspace=True)
    head, ends = [], [0]
    try:
        for row in reader:
            head.append(row)
            ends.append(reader.line_num)
    except csv.Error as error:
        raise _open_quote(source, len(head) + 1) from error
    header = find_header(head)
    body = pa.py_buffer(text).slice(sum(map(len, lines[: ends[header.body]])))
    # pyarrow cannot skip the spaces before a cell, and refuses an empty body.
    if any(f'{separator} "' in line for line in decoded) or separator == " " or not body.size:
        stream = io.StringIO(body.to_pybytes().decode(), newline="")
        rows = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        try:
            cells = cells_of(list(rows), header, source)
        except csv.Error as error:
            raise _open_quote(source, header.body + rows.line_num) from error
    else:
        block = max(2**20, 16 * max(map(len, lines)))
        cells = _parse(body, header, separator, source, block, quotes=b'"' in text)
    return replace(table_of(cells, header, source), separator=separator)


def _separator(given: str | None, lines: Sequence[str]) -> str:
    if given is not None:
        mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
        if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
            raise InputError(f"--separator is {quoted(given)}; give one mark, 'tab' or 'space'.")
        return mark
    filled = [line.rstrip("\r\n") for line in lines if line.strip()]
    middle = filled[len(filled) // 2 :][: max(1, min(10, len(filled) // 4))]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        sample = re.sub(r"\"[^\"]*\"|['\"]", "x", "\n".join(middle))
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:  # one column, or rows of many lengths
        return ","


def _parse(
    body: pa.Buffer, header: Header, separator: str, source: str, block: int, quotes: bool
) -> pa.Table:
    """The rows of data, with those of another length put back in their places."""
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # Only a single thread knows the rows' numbers.
            pyarrow.csv.ReadOptions(column_names=header.names, use_threads=False, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quotes,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(header.names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"{source}: a row never ends; close its open quotation mark.") from error
    if not ragged:
        return cells
    rows = []
    for place, text in ragged.items():
        try:
            row = next(csv.reader([text], delimiter=separator, strict="\n" in text), [])
        except csv.Error as error:
            raise _open_quote(source, header.body + place + 1) from error
        rows.append(_fitted(row, header, header.body + place + 1, source))
    is_ragged = np.zeros(len(cells) + len(ragged), dtype=np.bool_)
    is_ragged[list(ragged)] = True
    order = np.where(is_ragged, len(cells) + is_ragged.cumsum(), (~is_ragged).cumsum()) - 1
    return pa.concat_tables([cells, cells_of(rows, header, source)]).take(order)


def _open_quote(source: str, row: int) -> InputError:
    return InputError(f"{source}, row {row}: a quotation mark is never closed; close or remove it.")


def _fitted(row: Row, header: Header, number: int, source: str) -> Row:
    """A row of the header's length. A note with separators in it becomes one cell."""
    width = len(header.names)
    if any(cell.strip() for cell in row[width:]):
        if any(kind_of(cell).is_figure for cell in row[:width]) and not is_total(row[-1]):
            raise _too_long(source, number, header)
        row = [" ".join(row)]
    return [*row[:width], *[""] * (width - len(row))]


def _too_long(source: str, row: int, header: Header) -> InputError:
    return InputError(
        f"{source}, row {row}: there are more cells than the {header.named} in the header; "
        "quote any value that holds the separator, or give --separator."
    )


def cells_of(rows: Sequence[Row], header: Header, source: str) -> pa.Table:
    fitted = [_fitted(row, header, n, source) for n, row in enumerate(rows, header.body + 1)]
    columns = list(zip(*fitted, strict=True)) or [()] * len(header.names)
    return pa.table([pa.array(column, pa.string()) for column in columns], names=header.names)


def table_of(cells: pa.Table, header: Header, source: str) -> RawTable:
    """Drop the rows with nothing in them."""
    columns = {
        name: pd.Series(TEXT.__from_arrow__(column), copy=False)  # type: ignore[attr-defined]
        for name, column in zip(header.names, cells.columns, strict=True)
    }
    rows = range(header.body + 1, header.body + 1 + len(cells))
    table = RawTable(source, columns, rows, notes=header.notes)
    for name in header.names[header.named :]:
        if not (empty := is_empty(columns[name])).all():
            raise _too_long(source, rows[int(empty.argmin())], header)
    blank = np.ones(len(cells), dtype=np.bool_)
    for column in columns.values():
        blank &= is_empty(column)
        if not blank.any():
            return table
    count = len(table) - int(blank.sum())
    return table.take(slice(count) if blank[count:].all() else ~blank)
