"""Named columns as a source holds them, with the row numbers that the user sees."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from forecast_bench.arrays import Bools, Ints
from forecast_bench.errors import InputError
from forecast_bench.reading.options import Names, as_names
from forecast_bench.reading.vocabulary import plain
from forecast_bench.wording import listed, quoted

if TYPE_CHECKING:
    Column: TypeAlias = pd.Series[Any]
else:
    Column = pd.Series
Codes: TypeAlias = NDArray[np.int32]  # places in a list of distinct values; -1 where empty

TEXT, DATES = pd.ArrowDtype(pa.string()), pd.ArrowDtype(pa.date32())
_SAMPLE = 200
_INVISIBLE = "[\0\u00ad\u200b\u200e\u200f\u2060\ufeff]"
_SPACES = "[\u00a0\u2000-\u200a\u202f\u3000]"


@dataclass(frozen=True, eq=False)
class RawTable:
    source: str  # how messages name it
    columns: Mapping[str, Column]
    rows: range | Ints  # as a spreadsheet numbers them; positions, for a frame
    separator: str = ","
    notes: tuple[str, ...] = ()  # choices made in reading it, for the summary
    _samples: dict[str, list[str]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    def fault(self, text: str, row: int | None = None, column: str | None = None) -> InputError:
        """An error about the table, or about the cell at position `row` of `column`."""
        place = [self.source]
        if row is not None:
            place.append(f"row {self.rows[row]}")
        if column is not None:
            place.append(f"column {quoted(column)}")
        return InputError(f"{', '.join(place)}: {text}")

    def find(self, names: Names, flag: str) -> tuple[str, ...]:
        """The columns that a flag names: exactly, else in any spelling, else as globs."""
        found: list[str] = []
        for name in as_names(names):
            matches = (
                [column for column in self.columns if column == name]
                or [column for column in self.columns if plain(column) == plain(name) != ""]
                or [c for c in self.columns if fnmatchcase(c.casefold(), name.casefold())]
            )
            if not matches:
                raise self.fault(
                    f"{flag} names {quoted(name)}, which is no column; "
                    f"choose from {listed(list(self.columns), 20)}."
                )
            found += matches
        return tuple(dict.fromkeys(found))

    def take(self, kept: Bools | slice, *notes: str) -> RawTable:
        columns = {name: column.iloc[kept] for name, column in self.columns.items()}
        rows = self.rows[kept] if isinstance(kept, slice) else np.asarray(self.rows)[kept]
        return replace(self, columns=columns, rows=rows, notes=(*self.notes, *notes))

    def sample(self, name: str) -> list[str]:
        """Some of a column's cells as text, from its whole length, without the empty ones."""
        if name not in self._samples:
            column = self.columns[name]
            size = min(_SAMPLE, 10 + 10_000 // len(self.columns))
            cells = _spread(column, size)
            if len(cells) < size // 10 and len(column) > size:
                cells = _spread(column[~is_empty(column)], size)
            self._samples[name] = cells
        return self._samples[name]


def _spread(column: Column, size: int) -> list[str]:
    count = min(len(column), size)
    places = [place * (len(column) - 1) // max(count - 1, 1) for place in range(count)]
    if len(column) > 50 * size and isinstance(column.array, pd.arrays.ArrowExtensionArray):
        cells = pa.array(column.array)  # one by one, since `take` would first join the chunks
        values = [cells[place].as_py() for place in places]
    elif isinstance(column.dtype, np.dtypes.DateTime64DType):  # far quicker than pandas' stamps
        values = column.to_numpy()[places].astype("datetime64[us]").tolist()
    else:
        values = column.array.take(places).to_numpy(object).tolist()
    return [text for cell in values if pd.isna(cell) is not True and (text := str(cell).strip())]


def is_empty(column: Column) -> Bools:
    if column.dtype.kind not in "OU":
        return column.isna().to_numpy(dtype=np.bool_)
    cells = arrow_text(column)
    return np.asarray(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True))


def filled_down(table: RawTable, names: Iterable[str]) -> RawTable:
    """Repeat labels that a report writes only on the first row of their group, or merges."""
    for name in names:
        column = table.columns[name]
        empty = is_empty(head := column.iloc[:100])
        if empty.mean() >= 0.5 and not empty[0] and all(a != b for a, b in pairwise(head[~empty])):
            above = np.maximum.accumulate(np.where(is_empty(column), 0, np.arange(len(column))))
            notes = (*table.notes, f"{quoted(name)} filled down")
            table = replace(table, columns={**table.columns, name: column.iloc[above]}, notes=notes)
    return table


def as_text(column: Column) -> Column:
    return pd.Series(pd.arrays.ArrowExtensionArray(arrow_text(column)), column.index, copy=False)


def arrow_text(column: Column) -> pa.ChunkedArray:
    typed = column.dtype == TEXT or isinstance(column.dtype, pd.StringDtype)
    cells = pa.array((column if typed else column.astype("string")).array).cast(pa.string())
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def distinct_names(names: Iterable[str]) -> list[str]:
    """Give blank and repeated column names a place of their own."""
    seen: Counter[str] = Counter()
    result = []
    for place, typed in enumerate(names, 1):
        name = unicodedata.normalize("NFC", " ".join(typed.split())) or f"column {place}"
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} (column {place})")
    return result


def encode(column: Column) -> tuple[Codes, Column]:
    """Each cell's code, and the distinct cells in order of appearance."""
    cells = column.array
    probe = cells[:1000]
    if len(cells) > len(probe) and _changes(probe).mean() < 0.25:
        # Sorted keys come in long runs, and comparing neighbours costs less than hashing.
        heads = np.append(0, np.flatnonzero(_changes(cells)) + 1)
        codes, distinct = _factorize(column.iloc[heads])
        return np.repeat(codes, np.diff(heads, append=len(cells))), distinct
    return _factorize(column)


def _factorize(column: Column) -> tuple[Codes, Column]:
    try:
        codes, distinct = pd.factorize(column)
    except (TypeError, NotImplementedError):  # cells that are lists or the like
        codes, distinct = pd.factorize(column.astype(object).map(str))
    return codes.astype(np.int32), pd.Series(distinct)


def _changes(cells: Any) -> Bools:
    if isinstance(cells, pd.arrays.NumpyExtensionArray):
        try:
            return np.asarray(np.asarray(cells)[1:] != np.asarray(cells)[:-1])
        except (TypeError, ValueError):  # pandas' NA and arrays have no truth value
            return np.ones(len(cells) - 1, dtype=np.bool_)
    differs = cells[1:] != cells[:-1]
    return differs if isinstance(differs, np.ndarray) else differs.to_numpy(bool, na_value=True)


def encode_labels(column: Column) -> tuple[Codes, Column]:
    """Like `encode`, but differences that the eye cannot see make none."""
    codes, labels = encode(column)
    kind = pd.api.types.infer_dtype(getattr(labels.dtype, "categories", labels))
    if kind != "bytes" and (kind != "string" or _are_tidy(labels)):
        return codes, labels
    texts = (
        labels.astype(object).str.decode("utf-8", "backslashreplace") if kind == "bytes" else labels
    )
    tidy = (
        as_text(texts).str.replace(_INVISIBLE, "", regex=True).str.replace(_SPACES, " ", regex=True)
    )
    tidy = as_text(tidy.astype(object).str.normalize("NFC")).str.strip()
    if kind == "string" and (tidy == as_text(labels)).all() and (tidy != "").all():
        return codes, labels
    merged, distinct = pd.factorize(tidy.mask(tidy == ""))
    return np.append(merged, -1).astype(np.int32)[codes], pd.Series(distinct)


def _are_tidy(labels: Column) -> bool:
    return bool(
        pc.all(pc.match_substring_regex(arrow_text(labels), "^[!-~]([ -~]*[!-~])?$")).as_py()
    )


def combine(parts: Sequence[Codes]) -> Codes:
    """One code for each distinct combination of codes, in order of appearance."""
    joint = parts[0]
    for part in parts[1:]:
        pairs = joint.astype(np.int64) * (int(part.max()) + 2) + part
        joint = encode(pd.Series(pairs, copy=False))[0]
    return joint


def first_places(codes: Codes) -> Ints:
    """Where each code first occurs, for codes numbered in order of appearance."""
    return np.searchsorted(np.maximum.accumulate(codes), np.arange(codes.max() + 1, dtype=np.int32))
