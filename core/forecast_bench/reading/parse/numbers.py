"""Columns of numbers, as people and spreadsheets write them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecast_bench.arrays import Floats
from forecast_bench.errors import notices
from forecast_bench.reading.parse.cells import MISSING, NUMBER_MARK, UNIT, Kind, kind_of, main_kind
from forecast_bench.reading.table import RawTable, arrow_text
from forecast_bench.wording import counted, listed, quoted

_TYPED = ("floating", "integer", "mixed-integer-float", "decimal", "boolean")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # a thousand and more, or three decimals


def column_kind(table: RawTable, name: str) -> Kind:
    dtype = table.columns[name].dtype
    if dtype.kind in "iufb":
        return Kind.NUMBER
    if dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype):
        return Kind.DATE
    return main_kind(table.sample(name))


def read_numbers(
    table: RawTable, names: Sequence[str], decimal: str | None
) -> tuple[Floats, str | None]:
    """The columns laid end to end, with NaN for a missing value, and any decimal mark in them."""
    if all(pd.api.types.infer_dtype(table.columns[name]) in _TYPED for name in names):
        parts = [table.columns[name].to_numpy(np.float64, na_value=np.nan) for name in names]
        values = parts[0] if len(parts) == 1 else np.concatenate(parts)
    else:
        values, decimal = _parse(table, names, decimal)
    if (infinite := np.isinf(values)).any():
        column, row = divmod(int(infinite.argmax()), len(table))
        cell = quoted(table.columns[names[column]].iloc[row])
        raise table.fault(
            f"{cell} is infinite; give a number or leave it empty.", row, names[column]
        )
    return values, decimal


def check_units(table: RawTable, name: str, one_series: bool) -> None:
    """Several series may each have their own unit, but one cannot have two."""
    if table.columns[name].dtype.kind in "iuf" or not re.search(UNIT, " ".join(table.sample(name))):
        return
    cells = pc.unique(arrow_text(table.columns[name])).drop_null()[:100_000].to_pylist()
    units = {"".join(re.findall(UNIT, cell)): cell for cell in cells if re.search("[1-9]", cell)}
    if len(units) > 1 + ("" in units and "%" not in units):
        mixed = f"mixes units, as in {listed(list(units.values()), 3)}"
        if one_series:
            raise table.fault(f"it {mixed}; write it in one.", column=name)
        notices.warning(f"{table.source}: column {quoted(name)} {mixed}; none is converted.")


def _parse(table: RawTable, names: Sequence[str], decimal: str | None) -> tuple[Floats, str | None]:
    cells = pa.chunked_array([c for name in names for c in arrow_text(table.columns[name]).chunks])
    if len(table) < 10_000:  # many short columns are quicker in one piece
        cells = pa.chunked_array([cells.combine_chunks()])
    decimal = decimal or _decimal_mark(table, names, cells)
    mark, censored = decimal or ".", 0
    numbers, done = np.empty(len(cells)), 0
    for chunk in cells.chunks:
        values, fault, limits = _parse_chunk(chunk, mark)
        censored += limits
        if fault is not None:
            column, row = divmod(done + fault, len(table))
            cell = chunk[fault].as_py()
            mend = "correct it or leave the cell empty"
            if kind_of(cell) is Kind.NUMBER:
                mend = f"the decimal mark was taken as {mark!r}, so correct it or give --decimal"
            raise table.fault(f"{quoted(cell)} is not a number; {mend}.", row, names[column])
        numbers[done : done + len(chunk)] = values.to_numpy(zero_copy_only=False)
        done += len(chunk)
    if censored:
        notices.warning(
            f"{table.source}: {listed(names, 3)} has {counted(censored, 'value')} given only as a "
            "limit; '<1' is read as half of it, and '>9' as 9."
        )
    return numbers, decimal


def _parse_chunk(cells: pa.Array, mark: str) -> tuple[pa.Array, int | None, int]:
    """The numbers, the place of the first cell that is none, and the count of mere limits."""
    if mark == ".":
        try:
            empty = pc.equal(cells, "")
            filled = pc.if_else(empty, None, cells) if empty.true_count else cells
            return filled.cast(pa.float64()), None, 0
        except pa.ArrowInvalid:
            pass
    encoded = pc.dictionary_encode(cells)
    text = pc.replace_substring_regex(pc.utf8_trim_whitespace(encoded.dictionary), NUMBER_MARK, "")
    text = pc.replace_substring_regex(text, UNIT, "¤")  # normalising would spell some out
    text = pc.utf8_normalize(text, "NFKC")
    text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)
    text = pc.if_else(pc.starts_with(text, ": "), None, text)  # a gap, with a flag for its cause
    limits = pc.match_substring_regex(text, "^[<>≤≥]").take(encoded.indices).true_count
    share = pc.if_else(pc.match_substring_regex(text, r"^[<≤][^-−]*$"), 0.5, 1.0)
    for pattern, replacement in (
        (r"^[<>≤≥]=? ?", ""),
        (r"^'([-+])", r"\1"),  # an exporter's guard against formulas
        (r"^([-+−(]?)\s*¤\s*|\s*¤\s*([-)]?)$", r"\1\2"),
        (r"^-$", "0"),  # the accounting format's zero: a currency sign and a dash
        (r"^\((.*)\)$", r"-\1"),
        (r"^([^-]+)-$", r"-\1"),
        (r"^[-−–]\s*", "-"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    group = f"[{',' if mark == '.' else '.'}'’ ]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})"
    number = rf"(?i)^[-+]?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?|inf(inity)?)$"
    valid = pc.match_substring_regex(text, number).fill_null(True)
    if not pc.all(valid, min_count=0).as_py():
        return text, pc.index(valid.take(encoded.indices), False).as_py(), 0
    text = pc.replace_substring(pc.replace_substring_regex(text, group, ""), mark, ".")
    return pc.multiply(text.cast(pa.float64()), share).take(encoded.indices), None, limits


def _decimal_mark(table: RawTable, names: Sequence[str], cells: pa.ChunkedArray) -> str | None:
    """The mark that these cells show, else the one that the table's other numbers show."""
    own = [cell for name in names[:20] for cell in table.sample(name)]
    if mark := _shown_mark(own):
        return mark
    marked = cells.filter(pc.match_substring_regex(cells, r"\d[.,]\d"))
    if not len(marked):
        return None
    clear = marked.filter(
        pc.invert(pc.match_substring_regex(marked, rf"(^|[^\d.,]){_EITHER.pattern}([^\d.,]|$)"))
    )
    others = [name for name in list(table.columns)[:20] if column_kind(table, name) is Kind.NUMBER]
    mark = _shown_mark(clear[:200].to_pylist()) or _shown_mark(
        [cell for name in others for cell in table.sample(name)]
    )
    if mark:
        return mark
    example = marked[0].as_py()
    if kind_of(example) is Kind.TEXT:
        return "."  # and parsing refuses it
    # Whole hundreds beside 1.234 suggest thousands, whatever the separator.
    hundreds = any(re.fullmatch(r"\d{3}", cell) for cell in own)
    firsts = "|".join(cell for name in list(table.columns)[:20] for cell in table.sample(name)[:1])
    continental = table.separator == ";" or re.search(r"\d\d\.\d\d\.\d{4}(?! \d)|\d\s?€", firsts)
    english = table.separator == "," or example.startswith(("$", "£"))
    if not continental and (not hundreds if "." in example else english):
        return "."
    column, row = divmod(pc.index(cells, example).as_py(), len(table))
    raise table.fault(
        f"{quoted(example)} may be in thousands or have three decimals; "
        "give --decimal . or --decimal , to say which mark is the decimal one.",
        row,
        names[column],
    )


def _shown_mark(cells: Sequence[str]) -> str | None:
    votes = {".": 0, ",": 0}
    for cell in cells:
        digits = re.search(r"[\d.,'’\s]*\d", cell)
        marks = re.findall(r"[.,]", digits.group()) if digits else []
        if not digits or not marks or kind_of(cell) is not Kind.NUMBER:
            continue
        if len(marks) > 1 and len(set(marks)) == 1:
            votes["," if marks[0] == "." else "."] += 1
        elif not _EITHER.fullmatch(digits.group().strip()) or re.search(r"\de", cell, re.I):
            votes[marks[-1]] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None
