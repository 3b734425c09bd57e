"""Which columns hold the time, the ids and the target, when the user has not said."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats, Stamps
from forecast_bench.reading import vocabulary
from forecast_bench.reading.parse.cells import PACKED_DATE, TIME_OF_DAY, Kind, part_of_year
from forecast_bench.reading.parse.times import Times, are_years
from forecast_bench.reading.table import RawTable, is_empty
from forecast_bench.reading.vocabulary import is_named, plain, suggests
from forecast_bench.wording import listed, quoted

Kinds = Mapping[str, Kind]  # the columns that are still free
_PACKED_TIME = re.compile(rf"{PACKED_DATE.pattern}((?<=\d{{8}})([01]\d|2[0-4])([0-5]\d){{0,2}})?")
_PLAIN_WORDS = (vocabulary.KEY | vocabulary.TIME) - {"id", "code", "key", "sku", "ean", "upc"}


def find_time(table: RawTable, kinds: Kinds, has_target: bool) -> tuple[str, ...]:
    """No column at all means that the rows are the steps."""
    dates = [n for n, kind in kinds.items() if kind is Kind.DATE and not are_years(table.sample(n))]
    others = {name: kind for name, kind in kinds.items() if name not in dates}
    # Neither the date of the export nor a copy of another column is a choice.
    cells = {tuple(table.sample(name)): name for name in reversed(dates)}
    varying = [name for sample, name in cells.items() if len(set(sample)) > 1][::-1]
    if named_column(others, vocabulary.YEAR):
        varying = [name for name in varying if not suggests(name, vocabulary.UPDATED)]
    timed = any(suggests(name, vocabulary.TIME - vocabulary.CLOCK) for name in others)
    if not varying and (timed or not dates):
        time = _calendar_parts(table, others) or _numeric_time(table, others, has_target)
    else:
        time = (_main_date(table, varying or dates),)
    dated = time and (time[0] in dates or holding(table, time[:1], PACKED_DATE.fullmatch))
    return time + _clock_parts(table, kinds, time[0]) if dated else time


def _main_date(table: RawTable, dates: Sequence[str]) -> str:
    named = [name for name in dates if plain(name) == "ds"]
    named = named or [
        name for name in dates if plain(name.split(" (column ")[0]) in vocabulary.DATE
    ]
    first, *rest = named or dates
    if rest and not (suggests(first, vocabulary.START) and suggests(rest[-1], vocabulary.END)):
        raise table.fault(f"{listed([first, *rest])} all hold dates; choose one with --time.")
    return first


def _clock_parts(table: RawTable, kinds: Kinds, date: str) -> tuple[str, ...]:
    timed = any(re.search(r"[1-9]\d?:\d\d", cell) for cell in table.sample(date))
    if timed or table.columns[date].iloc[:100_000].is_unique:
        return ()
    hour = named_column(kinds, vocabulary.HOUR)
    texts = [n for n in kinds if kinds[n] is Kind.TEXT and not suggests(n, vocabulary.DURATION)]
    numbers = {name: kind for name, kind in kinds.items() if kind is Kind.NUMBER and name != date}
    return (
        holding(table, texts, TIME_OF_DAY.fullmatch)
        or (hour and hour + named_column(kinds, vocabulary.MINUTE))
        or named_column(numbers, frozenset({"time"}))
    )


def named_column(kinds: Kinds, words: frozenset[str]) -> tuple[str, ...]:
    """The first column that is named by one of the words, if any is."""
    return tuple(name for name in kinds if is_named(name, words))[:1]


def holding(
    table: RawTable, names: Sequence[str], fits: Callable[[str], object]
) -> tuple[str, ...]:
    """The first column that is nearly all cells that fit, if any is."""
    for name in names[:20]:
        cells = table.sample(name)
        if any(map(fits, cells[::7] + cells[:9])) and sum(map(bool, map(fits, cells))) > 0.7 * len(
            cells
        ):
            return (name,)
    return ()


def _calendar_parts(table: RawTable, kinds: Kinds) -> tuple[str, ...]:
    named = partial(named_column, kinds)
    texts = [name for name, kind in kinds.items() if kind is Kind.TEXT]
    spelled = holding(table, texts, part_of_year)
    labelled = (
        n for n in kinds if (spelled or kinds[n] is Kind.DATE) and are_years(table.sample(n))
    )
    year = named(vocabulary.YEAR) or tuple(labelled)[:1]
    month = named(vocabulary.MONTH) or spelled or named(frozenset({"mm", "mon", "mn"}))
    day = named(vocabulary.DAY | {"dd"})
    if (pair := tuple(kinds)[:2]) == ("column 1", "column 2") and not (year or spelled):
        twelve = {cell.lstrip("0") for cell in table.sample(pair[1])} == set(map(str, range(1, 13)))
        return pair if twelve and are_years(table.sample(pair[0])) and len(kinds) > 2 else ()
    if not year or named(vocabulary.DATE):
        return ()
    if month and day:
        return year + month + day + named(vocabulary.HOUR) + named(vocabulary.MINUTE)
    part = named(frozenset({"doy"})) or named(vocabulary.WEEK) or month
    numbered = holding(table, named(frozenset({"period"})), re.compile(r"\d").search)
    part = part or named(vocabulary.QUARTER) or numbered
    return part if part == year or holding(table, part, PACKED_DATE.fullmatch) else year + part


def _numeric_time(table: RawTable, kinds: Kinds, has_target: bool) -> tuple[str, ...]:
    if named := named_column(kinds, vocabulary.DATE) or named_column(kinds, vocabulary.TIME):
        return named
    if worded := [name for name in kinds if vocabulary.is_only_time(name)]:
        return (worded[0],)
    numbers = [name for name, kind in kinds.items() if kind is Kind.NUMBER]
    # Beside a lone column of numbers, 'visits per day' is the target and not the time.
    if len(numbers) + has_target > 1:
        timed = (n for n in numbers if suggests(n, vocabulary.TIME) and _is_ordered(table, n))
        free = [name for name in numbers if not vocabulary.is_key(name)]
        if found := holding(table, free, _PACKED_TIME.fullmatch) or tuple(timed)[:1]:
            return found
        if stamped := tuple(name for name in free[:20] if _holds_stamps(table, name))[:1]:
            return stamped
        if len(numbers) > 1 and _is_ordered(table, numbers[0], evenly=True):
            return (numbers[0],)
    # Times in an unknown spelling are to be refused, as the rows may be in any order.
    labels = [n for n, kind in kinds.items() if kind is Kind.TEXT and not vocabulary.is_key(n)]
    if found := holding(table, [n for n in labels if len(set(table.sample(n))) > 3], _is_timely):
        return found
    for name, kind in kinds.items():
        cells = table.sample(name)
        if kind is Kind.TEXT and len(set(cells)) > len(cells) * 0.9 and len(table) > 1:
            raise table.fault(
                f"no column holds dates, and {quoted(name)} has cells like {quoted(cells[0])}; "
                "name the time with --time, or give --layout rows if each row is a series."
            )
    return ()


def _is_timely(cell: str) -> bool:
    return bool(part_of_year(cell) or re.search(r"\b(19|20)\d\d\b", cell))


def _holds_stamps(table: RawTable, name: str) -> bool:
    """Whether numbers step, either way, as years do, or seconds from 1970, or months' days."""
    cells, steps = table.sample(name), np.abs(_rises(table, name))
    if len(steps) < 5 or not all(map(str.isdecimal, cells)):
        return False
    if are_years(cells):
        return bool(np.mean(steps == 1) > 0.8)
    if all(len(cell) in (10, 13) and int(cell) % 60 == 0 for cell in cells):
        return bool(np.mean(np.isclose(steps, np.median(steps), 0.11) & (steps > 0)) > 0.7)
    return all(len(cell) == 5 for cell in cells) and bool(np.isin(steps, range(28, 32)).all())


def _rises(table: RawTable, name: str) -> Floats:
    numbers = pd.to_numeric(table.columns[name].iloc[:1000].astype(object), errors="coerce")
    return np.diff(np.asarray(numbers[np.isfinite(numbers)], np.float64))


def _is_ordered(table: RawTable, name: str, evenly: bool = False) -> bool:
    """Whether a column's numbers rise. Years and stamps may also repeat, or fall."""
    rises = _rises(table, name)
    if not evenly or are_years(table.sample(name)):
        rises = rises[rises != 0]
        rises = -rises if 2 * np.sum(rises < 0) > len(rises) else rises
    if not len(rises):
        return False
    usual = np.median(rises)
    return bool(
        usual > 0 and np.mean(np.isclose(rises, usual, 0.02) if evenly else rises > 0) > 0.8
    )


def find_measured(table: RawTable, kinds: Kinds, times: Times) -> list[str]:
    """Columns such as 'Store' or 'Day' that jump about as time steps on, which no label does."""
    if len(times.stamps) < len(table) or _jumps(np.diff(times.stamps[:1000]), 0.9):
        return []
    bare = (name for name in kinds if plain(name) in _PLAIN_WORDS and kinds[name] is Kind.NUMBER)
    return [name for name in bare if _jumps(_rises(table, name), 0.6)]


def _jumps(rises: Floats | Stamps, share: float) -> bool:
    """Whether the three commonest are less than that share of all."""
    return bool(np.sort(np.unique(rises, return_counts=True)[1])[-3:].sum() < share * len(rises))


def find_targets(
    table: RawTable, kinds: Kinds, measured: Sequence[str], keyed: bool, layout: str | None
) -> tuple[str, ...]:
    numbers = [name for name, kind in kinds.items() if kind is Kind.NUMBER]
    if len(numbers) > 1:
        numbers = [n for n in numbers if n in measured or not _is_label(table, n)] or numbers
    named = named_column(kinds, frozenset({"y"})) or named_column(kinds, vocabulary.TARGET)
    # Beside sales, a target is as likely the goal that was set for them.
    goal = "target" in map(plain, named) and any(suggests(n, vocabulary.RESULT) for n in numbers)
    if named and not goal and layout != "columns":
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
    days = {str(day) for day in range(1, 32)} == {name.lstrip("0") for name in numbers}
    if days and any(suggests(name, vocabulary.MONTH) for name in table.columns):
        raise table.fault(
            "the columns 1 to 31 may be the days of each month; write one row a day, "
            "or give --layout columns if each is a series."
        )
    quantities = {vocabulary.QUANTITY.intersection(plain(name).split()) for name in numbers}
    flags = {_is_flag(table, name) for name in numbers[:20]}
    unlike = goal or len(quantities) > 1 or (len(flags) > 1 and len(numbers) < 6)
    if keyed or layout == "long" or unlike:
        raise table.fault(
            f"any of {listed(numbers, 20)} may be what to forecast; "
            "name it with --target, or give --layout columns to forecast each."
        )
    return tuple(numbers)


def _is_flag(table: RawTable, name: str) -> bool:
    cells = {cell.removesuffix(".0") for cell in table.sample(name)}
    return cells != {"0"} and cells <= {"0", "1", "True", "False"}


def _is_label(table: RawTable, name: str) -> bool:
    """Whether a column of numbers numbers the rows, repeats part of the date, or is a side note."""
    if is_named(name, vocabulary.TIME | {"weekday", "day of week"}) or vocabulary.is_key(name):
        return True
    if name.startswith("column ") and is_empty(table.columns[name]).mean() > 0.8:
        return True
    if suggests(name, vocabulary.RECEIPT) and suggests(name, vocabulary.NUMBERING):
        return True
    doubtful = plain(name) == "index" or all(n.startswith("column ") for n in table.columns)
    return (
        plain(name) in vocabulary.ROW_NUMBER
        and all(cell.isdecimal() for cell in table.sample(name))
        and (not doubtful or _is_ordered(table, name, evenly=True))
    )
