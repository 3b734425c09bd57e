"""Tables from delimited text. Every cell stays text until its role is known."""

import csv
import fnmatch
import re
import statistics
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv

from forecast_bench.errors import InputError
from forecast_bench.reading.formats.header import HEAD_ROWS, Header, Row, find_header
from forecast_bench.reading.options import ReadOptions, as_names
from forecast_bench.reading.parse.cells import Kind, kind_of
from forecast_bench.reading.table import RawTable
from forecast_bench.reading.vocabulary import TIME, plain, suggests
from forecast_bench.wording import listed, quoted

_SEPARATORS = "\t;|,"  # the comma last, since decimal commas are as regular as any separator
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_NEXT_TABLE = re.compile(rb"\n[\r\t ,;]*\n(?=#)")  # an empty row, then comments
_THOUSANDS = re.compile(r"\D*\d{1,3}(\s\d{3})+\D*")
_HEAD_BYTES = 2**18
_SNIFFED = 2000  # characters, since the time it takes grows with the square of a line's length


def read_delimited(text: bytes, source: str, options: ReadOptions, notes: Row) -> RawTable:
    """`text` is in UTF-8."""
    size = len(text)
    text, above = _chosen_table(text, source, options)
    notes = [*notes, *["the other tables skipped"] * (len(text) < size)]
    mark = _separator(options.separator, text)
    if mark == " ":
        text = _single_spaced(text, source)
    elif f'{mark} "'.encode() in text[:_HEAD_BYTES]:  # a quote counts only as a cell's first mark
        text = re.sub(re.escape(mark.encode()) + rb' +(?=")', lambda _: mark.encode(), text)
    header = _header(text, mark)
    cells, ragged = _split(text, mark, len(header.names))
    if ragged and not ragged[last := max(ragged)]:
        raise InputError(f"{source}, row {last + 1}: a quotation mark is never closed; close it.")
    places = np.array(list(ragged), dtype=np.int64)
    cells = cells.slice(header.body - np.count_nonzero(places < header.body))
    if len(places := places[places >= header.body]):
        odd = header.fitted({above + place: ragged[place] for place in places.tolist()}, source)
        before = places - header.body - np.arange(len(odd))
        order = np.insert(np.arange(len(cells)), before, len(cells) + np.arange(len(odd)))
        cells = pa.concat_tables([cells, odd]).take(order)
    table = header.table(cells, source, above)
    return replace(table, separator=mark, notes=(*notes, *table.notes))


def _head(text: bytes) -> list[bytes]:
    lines = enumerate(islice(_LINE.finditer(text), HEAD_ROWS))
    return [line[0] for number, line in lines if number < 30 or line.end() < _HEAD_BYTES]


def _header(text: bytes, mark: str) -> Header:
    cells, ragged = _split(b"".join(_head(text)), mark, 1)
    lone = iter(cells.column(0).to_pylist())
    return find_header(
        [ragged[n] if n in ragged else [next(lone)] for n in range(len(cells) + len(ragged))]
    )


def _separator(given: str | None, text: bytes) -> str:
    if given is not None:
        mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
        if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
            raise InputError(f"--separator is {quoted(given)}; give one mark, 'tab' or 'space'.")
        return mark
    lines = [line.decode().strip("\r\n") for line in _head(text) if line.strip()[:1] not in b"#%"]
    middle = lines[len(lines) // 2 :][: max(1, min(10, len(lines) // 4))]
    marks = [mark for mark in _SEPARATORS if 2 * sum(mark in line for line in lines) > len(lines)]
    marks = marks or [mark for mark in _SEPARATORS if all(mark in line for line in middle)]
    if not marks:
        spaced = all(_has_figures(line) and not _THOUSANDS.fullmatch(line) for line in middle)
        return " " if spaced else ","
    sniffer = csv.Sniffer()
    sniffer.preferred = marks
    with suppress(csv.Error):  # rows of many lengths
        return sniffer.sniff("\n".join(middle)[:_SNIFFED], "".join(marks)).delimiter
    return marks[0]


def _has_figures(line: str) -> bool:
    return sum(kind_of(word).is_figure for word in line.split()[:20]) >= 2


def _single_spaced(text: bytes, source: str) -> bytes:
    """Columns that are lined up with spaces. A title or a note becomes one cell."""
    lines = [line.decode() for line in text.splitlines()]
    rows = [re.findall(r'"[^"]*"|\S+', line.lstrip("#%")) for line in lines]
    data = [n for n, line in enumerate(lines) if line[:1] not in "#%" and _has_figures(line)]
    width = statistics.mode([len(rows[n]) for n in data] or [0])
    full = [n for n in data if len(rows[n]) >= width] or [0]
    for number, (line, row) in enumerate(zip(lines, rows, strict=True)):
        comment = line[:1] in "#%"
        if comment or not (row and (kind_of(row[0]).is_figure or _has_figures(line))):
            # The columns' names fit them, less R's column of row names, and stand just above.
            fits = len(row) == width or (len(row) == width - 1 and line.startswith('"'))
            if row and not (fits and (not comment or 0 < full[0] - number < 3)):
                row[:] = ['"' + line.replace('"', "") + '"']
        elif len(row) < width and full[0] < number < full[-1]:
            raise InputError(
                f"{source}, row {number + 1}: a cell is left out, and spaces cannot show which; "
                "write NA in its place."
            )
        elif all(kind_of(cell) is not Kind.NUMBER for cell in row[width:]):
            del row[width:]  # a remark, such as 'provisional'
    return "\n".join(map(" ".join, rows)).encode()


def _chosen_table(text: bytes, source: str, options: ReadOptions) -> tuple[bytes, int]:
    """Of tables stacked under comments, the one with the target, and the count of rows above it."""
    tables: dict[tuple[str, ...], int] = {}  # where each begins, by its columns
    starts = [0, *(one.end() for one in _NEXT_TABLE.finditer(text))] if text[:1] == b"#" else []
    for start, end in pairwise([*starts[:100], len(text)] if starts[1:] else []):
        part = text[start:end]
        header = _header(part, _separator(options.separator, part))
        if header.has_names and re.search(rb"\n[^#\n]*\d", part):
            tables.setdefault(tuple(header.names), start)
    if len(tables) < 2:
        return text, 0
    wanted = [name.casefold() if "*" in name else plain(name) for name in as_names(options.target)]
    found = [t for t in tables if all(fnmatch.filter(map(plain, t), name) for name in wanted)]
    found = [names for names in found if any(suggests(name, TIME) for name in names)] or found
    if len(found) != 1 and not (found and wanted):
        choices = listed(list(dict.fromkeys(names[-1] for names in found or tables)), 20)
        raise InputError(f"{source} holds several tables; give --target with one of {choices}.")
    start = tables[found[0]]
    end = min((later for later in tables.values() if later > start), default=len(text))
    return text[start:end], text.count(b"\n", 0, start)


def _split(text: bytes, mark: str, width: int) -> tuple[pa.Table, dict[int, Row]]:
    """The rows of `width` cells, and the others by position. A row that never ends has no cells."""
    cells, ragged = _parse(text, mark, width)
    if not ragged:
        return cells, {}
    width = 1 + max(row.actual_columns for row in ragged)
    padded = "".join(f"{row.text}{mark * (width - row.actual_columns)}\n" for row in ragged)
    rows = zip(*_parse(padded.encode(), mark, width)[0].to_pydict().values(), strict=True)
    return cells, {row.number - 1: next(rows, ())[: row.actual_columns] for row in ragged}


def _parse(text: bytes, mark: str, width: int) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    ragged: list[pyarrow.csv.InvalidRow] = []
    types = dict.fromkeys(map(str, range(width)), pa.string())
    block = max(2**20, 16 * max(map(len, _head(text)), default=0))
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(text or b"\n"),
        # Only a single thread knows the rows' numbers.
        pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=mark,
            newlines_in_values=b'"' in text,
            ignore_empty_lines=False,
            invalid_row_handler=lambda row: ragged.append(row) or "skip",  # type: ignore[func-returns-value]
        ),
        pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
    )
    return cells, ragged
