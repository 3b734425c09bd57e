"""Where the table begins in a sheet of cells, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa

from forecast_bench.errors import InputError
from forecast_bench.reading import vocabulary
from forecast_bench.reading.parse.cells import Kind, kind_of, main_kind, part_of_year, year_of
from forecast_bench.reading.table import RawTable, distinct_names, is_empty
from forecast_bench.reading.vocabulary import is_total, plain
from forecast_bench.wording import counted, quoted

Row = Sequence[str]
HEAD_ROWS = 400  # how far down the table may begin is half of this


@dataclass(frozen=True)
class Header:
    names: list[str]
    named: int  # how many of the columns the header row covers
    body: int  # the position of the first row of data
    notes: tuple[str, ...]
    has_names: bool = True

    def fitted(self, rows: Mapping[int, Row], source: str) -> pa.Table:
        """Rows, by position, at the header's length. A note with separators in it is one cell."""
        width, fitted = len(self.names), []
        for place, row in rows.items():
            if any(map(str.strip, row[width:])):
                if any(kind_of(cell).is_figure for cell in row[:width]) and not is_total(row[-1]):
                    raise self._too_long(source, place + 1)
                row = [" ".join(row)]
            fitted.append([*row[:width], *[""] * (width - len(row))])
        columns = list(zip(*fitted, strict=True)) or [()] * width
        return pa.table({str(n): pa.array(cells, pa.string()) for n, cells in enumerate(columns)})

    def table(self, cells: pa.Table, source: str, above: int = 0) -> RawTable:
        """The rows below the header, less those with nothing in them."""
        arrays = map(pd.arrays.ArrowExtensionArray, cells.columns)
        columns = dict(zip(self.names, (pd.Series(one, copy=False) for one in arrays), strict=True))
        rows = range(first := above + self.body + 1, first + len(cells))
        table = RawTable(source, columns, rows, notes=self.notes)
        for name in self.names[self.named :]:
            if not (empty := is_empty(columns[name])).all():
                raise self._too_long(source, rows[int(empty.argmin())])
        blank = np.ones(len(cells), dtype=np.bool_)
        for column in columns.values():
            if not (blank := blank & is_empty(column)).any():
                return table
        count = len(table) - int(blank.sum())
        return table.take(slice(count) if blank[count:].all() else ~blank)

    def _too_long(self, source: str, row: int) -> InputError:
        return InputError(
            f"{source}, row {row}: there are more cells than the {self.named} in the header; "
            "quote any value that holds the separator, or give --separator."
        )


def find_header(head: Sequence[Row]) -> Header:
    """Read a sheet's first rows, which may start with titles, group names or units."""
    filled = [place for place, row in enumerate(head) if any(map(str.strip, row))]
    rows = [[cell.strip() for cell in head[place]] for place in filled]
    _join_years_to_months(rows)
    kinds = _column_kinds(rows)
    first = _first_data_row(rows, kinds)
    width = max(len(kinds), 1)
    block: list[int] = []  # the rows just above the data that could name its columns
    for place in reversed(range(first)):
        if block and filled[block[0]] - filled[place] > 1 and _names_columns(rows, block, kinds):
            break
        block.insert(0, place)
    if first < len(rows) and _is_label_row(rows[first:], kinds, _names_columns(rows, block, kinds)):
        block, first = [first], first + 1
    body = filled[first] if first < len(rows) else len(head)
    # One name above 1,5 and 2,5 may head a column of decimals, and so is no title.
    split = block and kinds == [Kind.NUMBER] * 2 and filled[first - 1] + 1 == body
    if not (split or _names_columns(rows, block, kinds)):
        notes = (*_skipped(rows[:first]), "no header row")
        return Header(distinct_names([""] * width), width, body, notes, has_names=False)
    main = max(block, key=lambda place: (*_merit(rows[place]), place))
    names = _names(rows[main], [rows[place] for place in block if place > main], width)
    if _lacks_row_names(rows[main], rows[first:], kinds):
        rows[main].insert(0, "")
        names = rows[main]
    if len(set(names)) < len(names) and main > 0 and main - 1 in block:
        names = _with_groups(names, rows[main - 1])
    notes = _skipped(rows[:main] + rows[main + 1 : first])
    named_years = Kind.TEXT in kinds and year_of(rows[main][-1])
    if Kind.DATE not in kinds and rows[main][-1].isdecimal() and not named_years:
        notes += (f"the numbers in row {filled[main] + 1} taken as the header",)
    return Header(distinct_names(names), len(rows[main]), body, notes)


def _join_years_to_months(rows: Sequence[list[str]]) -> None:
    """A row of years, each over its months or quarters, becomes part of their names."""
    for above, below in pairwise(rows[:30]):
        if sum(part_of_year(cell) is not None for cell in below[:20]) >= 4:
            year = ""
            for place, (group, cell) in enumerate(zip_longest(above, below, fillvalue="")):
                year = group or year
                if year_of(year) and part_of_year(cell):
                    below[place], above[place : place + 1] = f"{cell} {year}", [group and "year"]
            return


def _count(row: Row) -> int:
    return sum(map(bool, row))


def _column_kinds(rows: Sequence[Row]) -> list[Kind]:
    """Each column's kind, from the later rows, which are past any titles."""
    figured = [row for row in rows if any(kind_of(cell).is_figure for cell in row[:20])]
    later = (figured or rows)[len(figured) // 2 :][:30]
    widths = Counter(map(len, later))
    width = max(widths, key=lambda size: (widths[size], size), default=0)
    return [main_kind(row[place] for row in later if place < len(row)) for place in range(width)]


def _figures(row: Row, kinds: Sequence[Kind]) -> list[Kind]:
    """The kinds of a row's cells in the columns that hold numbers or dates."""
    return [kind_of(cell) for cell, kind in zip(row, kinds, strict=False) if kind.is_figure]


def _first_data_row(rows: Sequence[Row], kinds: Sequence[Kind]) -> int:
    needed = min(2, sum(kind.is_figure for kind in kinds))
    if not needed:
        return min(1, len(rows))

    def figures(place: int) -> int:
        return sum(kind.is_figure for kind in _figures(rows[place], kinds))

    clean = (
        place
        for place, row in enumerate(rows)
        if figures(place) >= needed and Kind.TEXT not in _figures(row, kinds)
    )
    first = next(clean, None)
    if first is None:
        first = next(place for place in range(len(rows)) if figures(place))
    # Faulty or half-empty rows belong to the data too, where they will be refused or be gaps.
    while first:
        # Names among numbered ids look like a header, but no header is like the row above it.
        pairs = zip(_figures(rows[first - 1], kinds), _figures(rows[first], kinds), strict=False)
        alike = figures(first) and figures(first - 1)
        alike = alike and all(a is b or Kind.EMPTY in (a, b) for a, b in pairs)
        if not alike and _is_label_row(rows[first:], kinds, False):
            break
        if not figures(first - 1) and (first == 1 or not _has_only_ids(rows[first - 1], kinds)):
            break
        first -= 1
    return first


def _has_only_ids(row: Row, kinds: Sequence[Kind]) -> bool:
    ids = [cell for cell, kind in zip(row, kinds, strict=False) if kind is Kind.TEXT]
    return bool(ids) and all(ids) and Kind.TEXT not in _figures(row, kinds)


def _is_label_row(rows: Sequence[Row], kinds: Sequence[Kind], has_header: bool) -> bool:
    """Whether the first row, with figures in it, is a header: of dates, years or numbers."""
    row = rows[0]
    cells = [cell for cell, kind in zip(row, kinds, strict=False) if kind is Kind.NUMBER and cell]
    if sum(kind_of(cell) is Kind.DATE for cell in cells) >= max(2, len(cells) / 2):
        return True
    if has_header:
        return False
    pairs = zip(row, kinds, strict=False)
    texts = [cell for cell, kind in pairs if kind.is_figure and kind_of(cell) is Kind.TEXT]
    if texts and (Kind.DATE not in kinds or Kind.DATE not in _figures(row, kinds)):
        return Kind.DATE not in kinds or row[kinds.index(Kind.DATE)] in texts
    if Kind.DATE in kinds:
        return len(row) > kinds.index(Kind.DATE) and not row[kinds.index(Kind.DATE)]
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    rises = {later - earlier for earlier, later in pairwise(numbers)}
    enough = len(numbers) >= (2 if all(map(year_of, cells)) and rises == {1} else 3)
    steady = len(rises) == 1 or rises <= {28, 29, 30, 31}  # the days in months
    counted_up = enough and (rises in ({1}, {1, 89}) or (steady and numbers[0] > 999))
    unnamed = bool(cells) and cells == list(map(str, range(len(cells))))  # as pandas names columns
    by_chance = len(numbers) < 6 or rises == {0}
    return (counted_up or (unnamed and Kind.TEXT not in kinds)) and not (
        by_chance and all(map(_is_like_the_rest, zip_longest(*rows[:50], fillvalue="")))
    )


def _is_like_the_rest(column: Sequence[str]) -> bool:
    """Whether a column's first cell is a whole number that could be one of its values."""
    rest = [float(cell) for cell in column[1:] if re.fullmatch(r"-?\d+(\.\d+)?", cell)]
    if not (column[0].isdecimal() and any(map(str.isdecimal, column[1:]))):
        return not any(column)
    reach = 1 + (max(rest) - min(rest)) * (0.1 + 2 / len(rest))
    return min(rest) - reach <= int(column[0]) <= max(rest) + reach


def _names_columns(rows: Sequence[Row], block: Sequence[int], kinds: Sequence[Kind]) -> bool:
    used = sum(kind is not Kind.EMPTY for kind in kinds)
    # A row that fills half the columns is a title, unless it leaves only the first ones nameless.
    return any(_count(rows[place]) * 2 + (not rows[place][0]) > used for place in block)


def _merit(row: Row) -> tuple[int, bool, int, int]:
    """How much a row looks like column names rather than a title, units or a ticker."""
    worded = [cell for cell in row if cell and not re.fullmatch(r"[(\[].*[)\]]|.*:", cell)]
    worded = [cell for cell in worded if kind_of(cell) is Kind.TEXT and re.search(r"[^\W\d]", cell)]
    once = [cell for cell, count in Counter(worded).items() if count == 1]
    timed = any(vocabulary.suggests(cell, vocabulary.TIME) for cell in once)
    known = sum(plain(cell) in vocabulary.HEADING for cell in set(worded))
    dates = sum(kind_of(cell) is Kind.DATE for cell in row)  # periods across name columns too
    return len(worded) + dates * (dates > max(2, len(row) / 2)), timed, known, len(set(worded))


def _names(main: Row, below: Sequence[Row], width: int) -> list[str]:
    names = [*main, *[""] * (width - len(main))]
    repeated = len(set(filter(None, names))) < _count(names)
    for row in below:
        # pandas writes the index's name on a row of its own.
        if _count(row) == 1 and vocabulary.suggests(row[0], vocabulary.TIME):
            names[0] = row[0]
            continue
        for place, cell in enumerate(row[: len(names)]):
            if repeated or not names[place]:
                names[place] = f"{names[place]} {cell}".strip()
    return names


def _lacks_row_names(names: Row, data: Sequence[Row], kinds: Sequence[Kind]) -> bool:
    """R numbers the rows in a first column that its header leaves out."""
    numbered = all(row[0] == str(number) for number, row in enumerate(data[:5], 1))
    return numbered and len(kinds) == len(names) + 1 and kinds[-1].is_figure and Kind.DATE in kinds


def _with_groups(names: Sequence[str], groups: Row) -> list[str]:
    """Tell repeated names apart by the row above, where a merged cell spans several columns."""
    repeats, group, result = Counter(names), "", []
    for place, name in enumerate(names):
        group = (groups[place] if place < len(groups) else "") or group
        result.append(f"{group} {name}".strip() if name and repeats[name] > 1 else name)
    return result


def _skipped(rows: Sequence[Row]) -> tuple[str, ...]:
    if not rows:
        return ()
    example = quoted(" ".join(filter(None, rows[0])), 30)
    return (f"skipped {counted(len(rows), 'row')} above the data ({example})",)
