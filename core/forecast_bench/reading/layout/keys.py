"""Which columns tell series apart, when the user has not said."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forecast_bench.reading import vocabulary
from forecast_bench.reading.layout.roles import Kinds, holding, named_column
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.parse.cells import TIME_OF_DAY, Kind, part_of_year
from forecast_bench.reading.table import Codes, Column, RawTable, combine, encode_labels
from forecast_bench.reading.vocabulary import is_key, plain, suggests
from forecast_bench.wording import listed, quoted

_ID_ENDINGS = (" id", " code", " nbr", "nummer")


@dataclass(frozen=True, eq=False)
class Key:
    codes: Codes
    labels: Column


def read_key(table: RawTable, name: str) -> Key:
    return Key(*encode_labels(table.columns[name]))


def find_keys(table: RawTable, kinds: Kinds, times: Codes, options: ReadOptions) -> dict[str, Key]:
    """The columns named like ids, and as few others as tell the rows of one time apart."""
    if explicit := named_column(kinds, frozenset({"unique id"})):
        return {explicit[0]: read_key(table, explicit[0])}
    moments = _count(times, {})
    candidates = _candidates(table, kinds, moments)
    named = {name: key for name, key in candidates.items() if is_key(name)}
    if not candidates and moments <= len(table) / 2 and not options.aggregate:
        return _numbered_key(table, kinds, times, moments)
    # A few repeated times are a fault, or a clock change, and no sign of another series.
    if moments > 0.8 * len(table) or len(named) == len(candidates):
        return _essential(_unless_buyers(table, named, options))
    keys = dict(candidates)
    full = _count(times, keys)
    # The least likely go first: those with no telling name, and then those with most labels.
    ranked = sorted(keys, key=lambda n: (not suggests(n, vocabulary.KEY), len(keys[n].labels)))
    for name in reversed(ranked):
        if name not in named and _count(times, _less(keys, name)) == full:
            del keys[name]
    keys = _essential(keys)
    if not options.aggregate or not keys:
        _check_no_rival(table, keys, candidates, times)
        return keys
    if full == len(table) >= 0.3 * moments * _count(None, keys):
        return keys  # a panel already, to be merged into longer periods
    if not named or any(plain(name).endswith(_ID_ENDINGS) for name in keys.keys() - named.keys()):
        raise _unclear_merge(table, keys)
    return _essential(_unless_buyers(table, named, options))


def check_not_time(table: RawTable, keys: Mapping[str, Key], yearly: bool) -> None:
    """Refuse an inferred id that looks like the month, the hour or the like."""
    for name, key in keys.items():
        timed = (
            suggests(name, vocabulary.TIME - {"t"})
            or holding(
                table, [name], lambda cell: TIME_OF_DAY.fullmatch(cell) or part_of_year(cell)
            )
            or (yearly and len(key.labels) == 12 and table.sample(name)[0] in ("1", "01"))
        )
        if timed and len(key.labels) > 3 and not suggests(name, vocabulary.KEY):
            raise table.fault(
                f"{quoted(name)} may be a part of the time or an id; repeat --time for each part, "
                "name it with --id, or merge its rows with --id none and --aggregate."
            )


def _numbered_key(table: RawTable, kinds: Kinds, times: Codes, moments: int) -> dict[str, Key]:
    """The one column of whole numbers, whatever its name, that makes a nearly full panel."""
    found = {}
    for name in kinds:
        measured = suggests(name, vocabulary.TARGET | vocabulary.QUANTITY)
        if not measured and all(cell.isdecimal() for cell in table.sample(name)):
            key = read_key(table, name)
            if _count(times, {name: key}) == len(table) >= 0.7 * moments * len(key.labels):
                found[name] = key
    return found if len(found) == 1 < len(kinds) else {}


def _unclear_merge(table: RawTable, keys: Mapping[str, Key]) -> Exception:
    return table.fault(
        f"rows could be merged all together or by {listed(list(keys))}; "
        "name each column that tells series apart with --id, or give --id none."
    )


def _unless_buyers(table: RawTable, keys: dict[str, Key], options: ReadOptions) -> dict[str, Key]:
    """Transactions name who bought, but are seldom forecast buyer by buyer."""
    if not options.aggregate:
        return keys
    rest = {name: key for name, key in keys.items() if "customer" not in plain(name)}
    if keys and not rest:
        raise _unclear_merge(table, keys)
    return rest


def _candidates(table: RawTable, kinds: Kinds, moments: int) -> dict[str, Key]:
    """Labels that repeat: text, or numbers with a name like 'store'."""
    found, repeated = {}, moments <= len(table) / 2
    for name, kind in kinds.items():
        numbered = (
            kind is Kind.NUMBER
            and (is_key(name) or plain(name).endswith(_ID_ENDINGS) or _is_padded(table, name))
            and (repeated or all(re.fullmatch(r"\d+(\.0)?", cell) for cell in table.sample(name)))
        )
        if (kind is Kind.TEXT or numbered) and not suggests(name, vocabulary.RECEIPT):
            key = read_key(table, name)
            sparse = (key.codes < 0).mean() > 0.5 and not is_key(name)
            if 0 < len(key.labels) <= (0.7 if moments > 1 else 1) * len(table) and not sparse:
                found[name] = key
    return found


def _is_padded(table: RawTable, name: str) -> bool:
    """Only codes and parts of dates are written with leading zeros."""
    padded = any(re.fullmatch(r"0\d{2,}", cell) for cell in table.sample(name))
    return padded and not suggests(name, vocabulary.TIME | vocabulary.QUANTITY)


def _less(keys: Mapping[str, Key], name: str) -> dict[str, Key]:
    return {other: key for other, key in keys.items() if other != name}


def _count(times: Codes | None, keys: Mapping[str, Key]) -> int:
    """How many distinct combinations the rows have."""
    parts = [*([] if times is None else [times]), *(key.codes for key in keys.values())]
    if len(parts) > 1:
        rest, first = combine(parts[1:]), parts[0]
        pairs = (rest.astype(np.int64) + 1) * (int(first.max()) + 2) + first + 1
        if (pairs[1:] > pairs[:-1]).all():
            return len(pairs)
        pairs.sort()
        return 1 + int(np.count_nonzero(pairs[1:] != pairs[:-1]))
    return int(parts[0].max()) + 1 + int(parts[0].min() < 0) if parts else 1


def _essential(keys: dict[str, Key]) -> dict[str, Key]:
    """Drop each column that follows from the others, as a shop's town does from the shop."""
    full = _count(None, keys) if len(keys) > 1 else 0
    ranked = sorted(keys, key=lambda name: (bool(keys[name].codes.min() < 0), not is_key(name)))
    for name in reversed(ranked):
        if len(keys) > 1 and _count(None, _less(keys, name)) == full:
            keys = _less(keys, name)
    return keys


def _check_no_rival(
    table: RawTable, keys: Mapping[str, Key], candidates: Mapping[str, Key], times: Codes
) -> None:
    if len(keys) != 1 or suggests(next(iter(keys)), vocabulary.KEY):
        return
    ((name, key),) = keys.items()
    for other, rival in _less(candidates, name).items():
        same = _count(key.codes, {other: rival}) == len(key.labels) == len(rival.labels)
        fewer = len(rival.labels) <= 2 * len(key.labels)
        if not same and fewer and _count(times, {other: rival}) == len(table):
            raise table.fault(f"either of {listed([name, other])} may be the id; choose with --id.")
