"""Which columns hold the time, the ids and the target, when the user has not said."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from forecast_bench.data import vocabulary
from forecast_bench.data.cells import TIME_OF_DAY, Kind
from forecast_bench.data.table import Table, plain
from forecast_bench.data.vocabulary import is_row_number, suggests
from forecast_bench.data.wording import listed, quoted

Kinds = Mapping[str, Kind]  # the columns that are still free


def find_time(table: Table, kinds: Kinds) -> tuple[str, ...]:
    """No column at all means that the rows are the steps."""
    dates = [name for name, kind in kinds.items() if kind is Kind.DATE]
    if not dates:
        return _calendar_parts(kinds) or _numeric_time(table, kinds)
    varying = [name for name in dates if len(set(table.sample(name))) > 1]
    timed = [name for name in kinds if name not in dates and suggests(name, vocabulary.TIME)]
    if timed and not varying:  # the date of the export, beside the data's own years
        return find_time(table, {name: kinds[name] for name in kinds if name not in dates})
    if len(dates) > 1:
        varying = varying or dates
        named = [name for name in varying if plain(name) == "ds"]
        named = named or [name for name in varying if plain(name) in vocabulary.DATE]
        dates = named or varying
    if len(dates) > 1 and not _bound_a_period(dates):
        raise table.fault(f"{listed(dates)} all hold dates; choose one with --time.")
    if any(re.search(r"[1-9]\d?:\d\d", cell) for cell in table.sample(dates[0])):
        return (dates[0],)
    return (dates[0], *_clock_parts(table, kinds, dates[0]))


def _bound_a_period(names: Sequence[str]) -> bool:
    start, end = frozenset({"start", "from", "begin"}), frozenset({"end", "to"})
    return len(names) == 2 and suggests(names[0], start) and suggests(names[1], end)


def _clock_parts(table: Table, kinds: Kinds, date: str) -> tuple[str, ...]:
    if table.columns[date].iloc[:100_000].is_unique:
        return ()
    for name, kind in kinds.items():
        cells = table.sample(name) if kind is Kind.TEXT else []
        if cells and np.mean([bool(TIME_OF_DAY.fullmatch(cell)) for cell in cells]) > 0.5:
            return (name,)
    hour = named_column(kinds, vocabulary.HOUR)
    return hour + named_column(kinds, vocabulary.MINUTE) if hour else ()


def named_column(kinds: Kinds, words: Collection[str]) -> tuple[str, ...]:
    """The first column whose name is one of the words, perhaps as 'Fiscal year' or 'Week no'."""
    extra = r"^(fiscal|calendar|iso) | (no|nr|num|number|name|of \w+)$"
    return tuple(name for name in kinds if re.sub(extra, "", plain(name)) in words)[:1]


def _calendar_parts(kinds: Kinds) -> tuple[str, ...]:
    year, month, day = (
        named_column(kinds, w) for w in (vocabulary.YEAR, vocabulary.MONTH, vocabulary.DAY)
    )
    if not year or named_column(kinds, vocabulary.DATE):
        return ()
    if month and day:
        return (
            year
            + month
            + day
            + named_column(kinds, vocabulary.HOUR)
            + named_column(kinds, vocabulary.MINUTE)
        )
    period = named_column(kinds, {"period"})
    return year + (
        named_column(kinds, vocabulary.WEEK)
        or month
        or named_column(kinds, vocabulary.QUARTER)
        or period
    )


def _numeric_time(table: Table, kinds: Kinds) -> tuple[str, ...]:
    if named := named_column(kinds, vocabulary.DATE) or named_column(kinds, vocabulary.TIME):
        return named
    numbers = [name for name, kind in kinds.items() if kind is Kind.NUMBER]
    # Beside a lone column of numbers, 'visits per day' is the target and not the time.
    if len(numbers) > 1:
        for name in numbers:
            if suggests(name, vocabulary.DATE) or (
                suggests(name, vocabulary.TIME) and _rises(table, name)
            ):
                return (name,)
        if _rises(table, numbers[0], evenly=True):
            return (numbers[0],)
    for name, kind in kinds.items():
        cells = table.sample(name)
        if kind is Kind.TEXT and len(set(cells)) > len(cells) * 0.9 and len(table) > 1:
            raise table.fault(
                f"no column holds dates, and {quoted(name)} has cells like {quoted(cells[0])}; "
                "name the time with --time, or give --layout rows if each row is a series."
            )
    return ()


def _rises(table: Table, name: str, evenly: bool = False) -> bool:
    numbers = pd.to_numeric(table.columns[name].iloc[:1000].astype(object), errors="coerce")
    rises = np.diff(numbers[np.isfinite(numbers)].to_numpy(np.float64))
    if not len(rises):
        return False
    usual = np.median(rises)
    return bool(
        usual > 0 and np.mean(np.isclose(rises, usual, 0.02) if evenly else rises > 0) > 0.8
    )


def find_targets(table: Table, kinds: Kinds, keyed: bool, layout: str | None) -> tuple[str, ...]:
    numbers = [name for name, kind in kinds.items() if kind is Kind.NUMBER]
    if len(numbers) > 1:
        numbers = [name for name in numbers if not _is_label(table, name)] or numbers
    if layout != "columns" and (
        named := named_column(kinds, {"y"}) or named_column(kinds, vocabulary.TARGET)
    ):
        return named
    if not numbers and len(kinds) == 1:
        return tuple(kinds)  # reading it will name the first cell that is no number
    if not numbers:
        raise table.fault(
            f"no column of numbers is left to forecast among {listed(list(table.columns), 20)}; "
            "fill one in, or name it with --target."
        )
    if len(numbers) == 1 or layout == "columns":
        return tuple(numbers)
    quantities = {vocabulary.QUANTITY.intersection(plain(name).split()) for name in numbers}
    flags = {_is_flag(table, name) for name in numbers[:20]}
    if keyed or layout == "long" or len(quantities) > 1 or (len(flags) > 1 and len(numbers) < 6):
        raise table.fault(
            f"any of {listed(numbers, 20)} may be what to forecast; "
            "name it with --target, or give --layout columns to forecast each."
        )
    return tuple(numbers)


def _is_flag(table: Table, name: str) -> bool:
    return {cell.removesuffix(".0") for cell in table.sample(name)} <= {"0", "1", "True", "False"}


def _is_label(table: Table, name: str) -> bool:
    """Whether a column of numbers only numbers the rows, or repeats a part of the date."""
    if plain(name) in vocabulary.TIME | {"weekday", "day of week"} or (vocabulary.is_key(name)):
        return True
    if suggests(name, vocabulary.RECEIPT) and suggests(name, vocabulary.NUMBERING):
        return True
    return (
        is_row_number(name)
        and all(cell.isdecimal() for cell in table.sample(name))
        and (plain(name) != "index" or _rises(table, name, evenly=True))
    )
