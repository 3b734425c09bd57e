"""Which columns hold the time, the ids and the target, when the user has not said."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecast_bench.data import vocabulary
from forecast_bench.data.cells import MONTHS, TIME_OF_DAY, Kind
from forecast_bench.data.options import ReadOptions
from forecast_bench.data.table import Codes, Column, Table, combine, encode_labels, plain
from forecast_bench.data.vocabulary import is_row_number, suggests
from forecast_bench.data.wording import listed, quoted

Kinds = Mapping[str, Kind]  # the columns that are still free


@dataclass(frozen=True, eq=False)
class Key:
    codes: Codes
    labels: Column


def find_time(table: Table, kinds: Kinds) -> tuple[str, ...]:
    """No column at all means that the rows are the steps."""
    dates = [name for name, kind in kinds.items() if kind is Kind.DATE]
    if not dates:
        return _calendar_parts(kinds) or _numeric_time(table, kinds)
    if len(dates) > 1:
        varying = [name for name in dates if len(set(table.sample(name))) > 1] or dates
        named = [name for name in varying if plain(name) == "ds"]
        named = named or [name for name in varying if plain(name) in vocabulary.DATE]
        dates = named or varying
    if len(dates) > 1 and not _same_periods(table, dates):
        raise table.fault(f"{listed(dates)} all hold dates; choose one with --time.")
    if any(re.search(r"[1-9]\d?:\d\d", cell) for cell in table.sample(dates[0])):
        return (dates[0],)
    return (dates[0], *_clock_parts(table, kinds, dates[0]))


def _same_periods(table: Table, names: Sequence[str]) -> bool:
    """Whether the columns are a period's start and end, or a date and its month."""
    if re.search("start|from|begin", plain(names[0])) and re.search("end|to", plain(names[1])):
        return len(names) == 2
    return False


def _clock_parts(table: Table, kinds: Kinds, date: str) -> tuple[str, ...]:
    if table.columns[date].iloc[:100_000].is_unique:
        return ()
    for name, kind in kinds.items():
        cells = table.sample(name) if kind is Kind.TEXT else []
        if cells and np.mean([bool(TIME_OF_DAY.fullmatch(cell)) for cell in cells]) > 0.5:
            return (name,)
    hour = _named(kinds, vocabulary.HOUR)
    return hour + _named(kinds, vocabulary.MINUTE) if hour else ()


def _named(kinds: Kinds, words: Collection[str]) -> tuple[str, ...]:
    """The first column whose name is one of the words, perhaps as 'Fiscal year' or 'Week no'."""
    extra = r"^(fiscal|calendar|iso) | (no|nr|num|number|name|of \w+)$"
    return tuple(name for name in kinds if re.sub(extra, "", plain(name)) in words)[:1]


def _calendar_parts(kinds: Kinds) -> tuple[str, ...]:
    year, month, day = (
        _named(kinds, w) for w in (vocabulary.YEAR, vocabulary.MONTH, vocabulary.DAY)
    )
    if not year or _named(kinds, vocabulary.DATE):
        return ()
    if month and day:
        return (
            year + month + day + _named(kinds, vocabulary.HOUR) + _named(kinds, vocabulary.MINUTE)
        )
    period = _named(kinds, {"period"})
    return year + (
        _named(kinds, vocabulary.WEEK) or month or _named(kinds, vocabulary.QUARTER) or period
    )


def _numeric_time(table: Table, kinds: Kinds) -> tuple[str, ...]:
    if named := _named(kinds, vocabulary.DATE) or _named(kinds, vocabulary.TIME):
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
    rises = np.diff(numbers.dropna().to_numpy(np.float64))
    if not len(rises):
        return False
    usual = np.median(rises)
    return bool(
        usual > 0 and np.mean(np.isclose(rises, usual, 0.02) if evenly else rises > 0) > 0.8
    )


def month_columns(kinds: Kinds) -> list[str]:
    """The columns January to December, if the table has one row a year."""
    months = [name for name in kinds if plain(name) in MONTHS]
    return months if sorted(MONTHS[plain(name)] for name in months) == list(range(1, 13)) else []


def read_key(table: Table, name: str) -> Key:
    return Key(*encode_labels(table.columns[name]))


def find_keys(table: Table, kinds: Kinds, times: Codes, options: ReadOptions) -> dict[str, Key]:
    """The fewest columns that, with the time, tell the rows apart."""
    if explicit := _named(kinds, {"unique id"}):
        return {explicit[0]: read_key(table, explicit[0])}
    candidates = _key_candidates(table, kinds)
    named = {name: key for name, key in candidates.items() if suggests(name, vocabulary.KEY)}
    if _distinct([times]) == len(table):
        # No two rows share a time, so only a column's name can show that it is an id.
        lone = {name: key for name, key in named.items() if kinds[name] is Kind.TEXT}
        return _without_implied({n: k for n, k in lone.items() if _is_plain_key(n)}, [])
    keys = _without_implied(candidates, [times], keep=named)
    counts = _distinct([times, *(key.codes for key in keys.values())])
    if counts == len(table) and not (options.aggregate and len(keys) > 1):
        _check_no_rival(table, keys, candidates, times)
        return keys
    if options.aggregate and len(keys := _without_implied(named or keys, [])) > 1:
        raise table.fault(
            f"rows could be merged by any of {listed(list(keys))}; "
            "name each column that tells series apart with --id, or give --id none."
        )
    return keys


def _is_plain_key(name: str) -> bool:
    return set(plain(name).split()) <= vocabulary.KEY


def _key_candidates(table: Table, kinds: Kinds) -> dict[str, Key]:
    """Labels that repeat: text, or whole numbers with a name like 'store'."""
    found = {}
    for name, kind in kinds.items():
        numbered = kind is Kind.NUMBER and (
            plain(name).rpartition(" ")[2] in vocabulary.KEY | {"nbr", "no", "nr", "number"}
            and all(re.fullmatch(r"\d+(\.0)?", cell) for cell in table.sample(name))
        )
        if (kind is Kind.TEXT or numbered) and not suggests(name, vocabulary.RECEIPT):
            key = read_key(table, name)
            sparse = (key.codes < 0).mean() > 0.5 and not suggests(name, vocabulary.KEY)
            if 0 < len(key.labels) <= max(1, len(table) / 2) and not sparse:
                found[name] = key
    return found


def _distinct(parts: Sequence[Codes]) -> int:
    if len(parts) > 1:
        rest, first = combine(parts[1:]), parts[0]
        pairs = (rest.astype(np.int64) + 1) * (int(first.max()) + 2) + first + 1
        if (pairs[1:] > pairs[:-1]).all():
            return len(pairs)
        pairs.sort()
        return 1 + int(np.count_nonzero(pairs[1:] != pairs[:-1]))
    return int(np.count_nonzero(np.bincount(parts[0] + 1))) if parts else 1


def _without_implied(
    keys: Mapping[str, Key], given: Sequence[Codes], keep: Collection[str] = ()
) -> dict[str, Key]:
    """Drop each column that splits the rows no further than the others and `given` do."""
    kept = dict(keys)
    if len(kept) < 2:
        return kept
    full = _distinct([*given, *(key.codes for key in kept.values())])
    for name in sorted(reversed(kept), key=lambda name: name in keep):
        others = [key.codes for other, key in kept.items() if other != name]
        if others and _distinct([*given, *others]) == full:
            del kept[name]
    return kept


def _check_no_rival(
    table: Table, keys: Mapping[str, Key], candidates: Mapping[str, Key], times: Codes
) -> None:
    if len(keys) != 1:
        return
    ((name, key),) = keys.items()
    for other, rival in candidates.items():
        if other == name or suggests(name, vocabulary.KEY) != suggests(other, vocabulary.KEY):
            continue
        same = _distinct([key.codes, rival.codes]) == len(key.labels) == len(rival.labels)
        if not same and _distinct([times, rival.codes]) == len(table):
            raise table.fault(f"either of {listed([name, other])} may be the id; choose with --id.")


def find_targets(table: Table, kinds: Kinds, keyed: bool, layout: str | None) -> tuple[str, ...]:
    numbers = [name for name, kind in kinds.items() if kind is Kind.NUMBER]
    if len(numbers) > 1:
        numbers = [name for name in numbers if not _is_label(table, name)] or numbers
    if layout != "columns" and (named := _named(kinds, {"y"}) or _named(kinds, vocabulary.TARGET)):
        return named
    if not numbers:
        raise table.fault(
            f"no column of numbers is left to forecast among {listed(list(table.columns), 20)}; "
            "name it with --target, or give --separator if the columns are not split."
        )
    if len(numbers) == 1 or layout == "columns":
        return tuple(numbers)
    quantities = {vocabulary.QUANTITY.intersection(plain(name).split()) for name in numbers}
    if keyed or layout == "long" or len(quantities) > 1:
        raise table.fault(
            f"any of {listed(numbers, 20)} may be what to forecast; "
            "name it with --target, or give --layout columns to forecast each."
        )
    return tuple(numbers)


def _is_label(table: Table, name: str) -> bool:
    """Whether a column of numbers only numbers the rows, or repeats a part of the date."""
    if plain(name) in vocabulary.TIME or (_is_plain_key(name) and plain(name)):
        return True
    if suggests(name, vocabulary.RECEIPT) and suggests(
        name, frozenset({"id", "no", "nr", "number"})
    ):
        return True
    return (
        is_row_number(name)
        and all(cell.isdecimal() for cell in table.sample(name))
        and (plain(name) != "index" or _rises(table, name, evenly=True))
    )
