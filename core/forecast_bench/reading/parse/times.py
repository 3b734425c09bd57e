"""The time of each row, from one column or from several parts."""

import datetime
import re
import zoneinfo
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from forecast_bench.arrays import Floats, Ints, Stamps
from forecast_bench.reading import vocabulary
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.parse import periods
from forecast_bench.reading.parse.cells import (
    TIME_REMARK,
    Kind,
    full_year,
    is_split_year,
    kind_of,
    part_of_year,
    period_of,
    year_of,
)
from forecast_bench.reading.parse.dates import CellError, parse_stamps, parse_times_of_day
from forecast_bench.reading.table import (
    Codes,
    Column,
    RawTable,
    arrow_text,
    as_text,
    combine,
    encode,
    first_places,
    is_empty,
)
from forecast_bench.reading.vocabulary import plain, suggests
from forecast_bench.wording import listed, quoted

_DATETIME = "datetime64[us]"


@dataclass(frozen=True, eq=False)
class Times:
    codes: Codes  # [row], places in `stamps`
    stamps: Stamps  # as on the wall; in no order, and two may be equal
    offsets: Ints | None = None  # [stamp], minutes east of UTC
    note: str | None = None
    zone: str | None = None  # the zone's name, if it is known
    dated: bool = True  # False for step counters
    order: str | None = None  # of day, month and year, if it made a difference
    fiscal: int = 0  # periods a year, if the stamps count those of fiscal years


def counted_times(steps: Ints) -> Times:
    """Step counters, from each row's place in its series."""
    return Times(steps.astype(np.int32), np.arange(1, steps.max() + 2), dated=False)


def read_times(table: RawTable, names: Sequence[str], options: ReadOptions) -> Times:
    if len(names) == 1:
        return _read_column(table, names[0], options)
    by_year = are_years(table.sample(names[0]))
    codes = combine([_encoded(table, name)[0] for name in names])
    rows = first_places(codes)
    if by_year:
        dating = [name for name in names if not suggests(name, vocabulary.CLOCK)]
        base = _from_calendar_parts(table, dating, codes, rows)
    else:
        dating, base = [names[0]], _read_column(table, names[0], options)
        if base.stamps.dtype.kind != "M":
            raise table.fault(f"cannot join {listed(names)}; give --time a date or a year first.")
        offsets = None if base.offsets is None else base.offsets[base.codes[rows]]
        base = replace(base, codes=codes, stamps=base.stamps[base.codes[rows]], offsets=offsets)
    clock = [_clock_part(table, name, rows) for name in names if name not in dating]
    stamps = sum(clock, base.stamps)
    return replace(base, stamps=_with_closing_midnights(stamps, base.stamps) if clock else stamps)


def _with_closing_midnights(stamps: Stamps, days: Stamps) -> Stamps:
    """Where each day's times rise and then end with 00:00, that is 24:00."""
    midnight = stamps == days
    same_day = days[1:] == days[:-1]
    closing = midnight & np.append(False, same_day) & ~np.append(same_day, False)
    rising = np.sum(stamps[1:] > stamps[:-1]) > 0.7 * len(stamps)
    if rising and closing.sum() > 0.9 * midnight.sum():
        return np.where(midnight, stamps + np.timedelta64(1, "D"), stamps)
    return stamps


def are_years(cells: Iterable[str]) -> bool:
    """Whether most are. Of months such as 2011-12, only the odd one is a year too."""
    years = [year_of(cell) is not None for cell in cells]
    return 2 * sum(years) > len(years)


def _encoded(table: RawTable, name: str) -> tuple[Codes, Column]:
    column = table.columns[name]
    typed = isinstance(column.dtype, np.dtype) and column.dtype.kind in "Mi"
    if typed and _strictly_ordered(column.to_numpy()):
        return np.arange(len(column), dtype=np.int32), column
    codes, cells = encode(column)
    empty = codes < 0
    if cells.dtype.kind in "OU":
        blank = is_empty(cells)
        empty = empty | blank[codes] if blank.any() else empty
    if empty.any():
        raise table.fault(
            "the time is empty; fill it in or remove the row.", int(empty.argmax()), name
        )
    return codes, cells


def _strictly_ordered(cells: Stamps) -> bool:
    return len(cells) > 1 and any(
        rises(cells[:1000][1:], cells[:1000][:-1]).all() and rises(cells[1:], cells[:-1]).all()
        for rises in (np.greater, np.less)
    )


def _read_column(table: RawTable, name: str, options: ReadOptions) -> Times:
    column = table.columns[name]
    varied = column.dtype.kind in "OU" and column.iloc[:1000].is_unique
    if varied and (stamps := _iso_stamps(column)) is not None:
        table = replace(table, columns={name: pd.Series(stamps, copy=False)})
    codes, cells = _encoded(table, name)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(cells.dtype.categories.dtype)
    try:
        return _read_cells(codes, cells, name, options)
    except CellError as error:
        row = int(np.argmax(codes == error.place))
        raise table.fault(f"{quoted(cells.iloc[error.place])} {error.cause}", row, name) from None


def _iso_stamps(column: Column) -> Stamps | None:
    """Parsing a long series' stamps directly is faster than first finding the distinct ones."""
    stamps, done = np.empty(len(column), _DATETIME), 0
    try:
        for chunk in arrow_text(column).chunks:  # one by one, to hold no second copy
            stamps[done : done + len(chunk)] = np.asarray(chunk.cast(pa.timestamp("us")))
            done += len(chunk)
    except pa.ArrowInvalid:
        return None
    return stamps


def _read_cells(codes: Codes, cells: Column, name: str, options: ReadOptions) -> Times:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = pd.Series(pd.PeriodIndex(cells).to_timestamp())
    if cells.dtype.kind == "M":
        index = pd.DatetimeIndex(cells, copy=False)
        if index.tz is None:
            return Times(codes, index.to_numpy().astype(_DATETIME, copy=False))
        wall = index.tz_localize(None).to_numpy().astype(_DATETIME)
        utc = index.tz_convert(None).to_numpy().astype(_DATETIME)
        zone = _zone_name(index.tz)
        return Times(codes, wall, (wall - utc) // np.timedelta64(1, "m"), zone=zone)
    if cells.dtype.kind in "iu" or (cells.dtype.kind == "f" and (cells % 1 == 0).all()):
        return _from_numbers(codes, cells.to_numpy(np.float64), name, options)
    text = as_text(cells).str.strip()
    if len(text) < 10_000 or re.search(TIME_REMARK, text.iloc[0]):  # a slow step, seldom needed
        text = text.str.replace(TIME_REMARK, "", regex=True)
    if (labelled := _from_labels(codes, text, name)) is not None:
        return labelled
    numbers = text.str.fullmatch(r"-?\d+(\.\d+)?(e\+?\d+)?").to_numpy(np.bool_)
    if numbers.all():
        return _from_numbers(codes, np.asarray(arrow_text(text).cast(pa.float64())), name, options)
    if numbers.mean() > 0.5:
        raise CellError(numbers.argmin(), "is not a number like the others; correct it.")
    return _dates(codes, arrow_text(text).combine_chunks(), options)


def _zone_name(zone: datetime.tzinfo) -> str | None:
    """Such as Europe/Berlin, whichever library the zone is from; None for a mere offset."""
    try:
        return zoneinfo.ZoneInfo(pa.timestamp("s", zone).tz).key
    except (KeyError, ValueError, TypeError):
        return None


def _from_labels(codes: Codes, text: Column, name: str) -> Times | None:
    """Years such as FY05 and 2005/06, periods such as 2005Q1, or steps such as 'Week 1' and d_1."""
    head: list[str] = text.iloc[:60].tolist()
    if len(head) > 1 and are_years(head) and not all(map(str.isdecimal, head)):
        years = [year_of(cell) or year_of(re.sub(r"(-01)+$", "", cell)) for cell in text]
        if None in years:
            raise CellError(years.index(None), "is not a year like the others; correct it.")
        note = "years named by the one they begin in" if is_split_year(head[0]) else None
        return Times(codes, np.array(years), note=note)
    # 2024.5 and 2024.083 are a year's decimals, but 2024.1 to 2024.4 number its quarters.
    decimals = {match[1] for cell in head if (match := re.fullmatch(r"\d{4}\.(\d+)", cell))}
    numbered = not decimals or ("1" in decimals and min(decimals) == "1")
    if numbered and 2 * sum(period_of(cell) is not None for cell in head) > len(head):
        return _periods(codes, text.tolist(), name, periods.is_fiscal(f"{name} {head[0]}"))
    if len(text) <= 1200 and (months := periods.short_months(text.tolist(), name)):
        return Times(codes, np.array(months, "datetime64[M]").astype(_DATETIME))
    if (step := re.fullmatch(r"(\D+)\d+", head[0])) and kind_of(step[1] + "10") is Kind.TEXT:
        numbers = text.str.removeprefix(step[1])
        if len(head) > 1 and numbers.str.fullmatch(r"\d{1,9}").all():
            return _steps(codes, np.array(numbers.tolist(), dtype=np.int64))
    return None


def _dates(codes: Codes, cells: pa.Array, options: ReadOptions) -> Times:
    stamps, offsets, order, note = parse_stamps(cells, options.date_order)
    return Times(codes, stamps, offsets, note, order=order)


def _periods(codes: Codes, labels: Sequence[str], name: str, fiscal: bool) -> Times:
    """Nothing says on which day a fiscal year begins, so its periods get no dates."""
    if not fiscal:
        return Times(codes, periods.period_starts(labels, name))
    steps, a_year = periods.fiscal_steps(labels, name)
    return Times(
        codes, steps, note="fiscal periods, which have no dates", dated=False, fiscal=a_year
    )


def _steps(codes: Codes, numbers: Ints) -> Times:
    # If the rows end elsewhere, the first series merely started later than the others.
    if len(numbers) > 53 or codes[-1] != len(numbers) - 1:
        return Times(codes, numbers, dated=False)
    steps = periods.unwrapped(numbers)
    note = None if steps is numbers else "steps counted on past the year's end"
    return Times(codes, steps, note=note, dated=False)


def _from_numbers(codes: Codes, numbers: Floats, name: str, options: ReadOptions) -> Times:
    """Steps, years, 20240131, 202401, a spreadsheet's day numbers, or time since 1970."""
    low, high = numbers.min(), numbers.max()
    if not np.isfinite(high - low) or max(high, -low) > 9e18:
        raise CellError(np.argmax(~(np.abs(numbers) <= 9e18)), "is not a time; correct it.")
    whole = numbers.astype(np.int64)
    exact = bool((whole == numbers).all())
    if exact and plain(name).rpartition(" ")[2] in vocabulary.COUNTER:
        return Times(codes, whole, dated=False)
    unbroken = exact and high - low + 1 == len(whole)  # as a counter is, and dates seldom are
    counter = unbroken and not suggests(name, vocabulary.TIME - vocabulary.STEP)
    if exact and (packed := periods.unpacked_dates(whole, name, unbroken)) is not None:
        if period_of(packed[0]):
            return _periods(codes, packed, name, periods.is_fiscal(name))
        return _dates(codes, pa.array(packed), options)
    if low >= 1e8 and (not counter or suggests(name, vocabulary.STEP)):
        per_second = 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], high)
        stamps = np.rint(numbers * (1e6 / per_second)).astype(_DATETIME)
        return Times(codes, stamps, note="times counted from 1970, in UTC")
    if low >= 10_000 and high < 80_000 and not (counter or suggests(name, vocabulary.STEP)):
        seconds = np.rint(numbers * 86_400).astype("timedelta64[s]")
        stamps = np.datetime64("1899-12-30", "us") + seconds
        return Times(codes, stamps, note="dates as a spreadsheet's day numbers")
    years = (low >= 1000 and high <= 2200) or suggests(name, vocabulary.YEAR)
    if exact and years and (low, high, unbroken) == (0, 99, False):  # across a century's end
        whole = np.array([full_year(f"{year:02}") for year in whole])
    if exact:
        return Times(codes, whole) if years else _steps(codes, whole)
    hundredths = (numbers - whole) * 100
    for months in (numbers * 12, whole * 12 + hundredths - 1):  # 2024.5 is July, as is 2024.07
        within = np.rint(months) - whole * 12
        near = np.abs(months - np.rint(months)).max() < 0.1
        if years and near and np.isin(within, range(12)).all():
            stamps = (np.rint(months) - 1970 * 12).astype("datetime64[M]").astype(_DATETIME)
            return Times(codes, stamps, note="months as a year's decimals")
    raise CellError(np.argmax(whole != numbers), "is neither a date nor a whole step; correct it.")


def _from_calendar_parts(table: RawTable, names: Sequence[str], codes: Codes, rows: Ints) -> Times:
    """Dates from a year and its quarter, week or month, and perhaps a day."""
    parts = [
        as_text(table.columns[name].iloc[rows]).str.strip().str.removesuffix(".0").tolist()
        for name in names
    ]
    cells = [" ".join(row) for row in zip(*parts, strict=True)]
    try:
        if len(parts) != 2:
            return Times(codes, parse_stamps(pa.array(cells), None)[0])
        labels = [
            f"{year_of(year)} {part_of_year(part) or part}"
            for year, part in zip(*parts, strict=True)
        ]
        named = (part_of_year(parts[1][0]) or "").startswith("m")
        fiscal = not named and (
            is_split_year(parts[0][0]) or periods.is_fiscal(" ".join([*names, cells[0]]))
        )
        times = _periods(codes, labels, names[1], fiscal)
        if times.fiscal not in (0, 12):
            return times
        starts = periods.period_starts(labels, names[1]) if fiscal else times.stamps
        shifted = periods.across_years(starts, parts[0][0])
        return times if shifted is None else Times(codes, shifted)
    except CellError as error:
        text = f"{quoted(cells[error.place])}, from {listed(names)}, {error.cause}"
        raise table.fault(text, int(rows[error.place])) from None


def _clock_part(table: RawTable, name: str, rows: Ints) -> Stamps:
    cells = as_text(table.columns[name].iloc[rows]).str.strip()
    if cells.str.fullmatch(r"\d\d?(\.0)?").all():
        numbers = np.array(cells.tolist(), dtype=np.float64)
        if suggests(name, vocabulary.MINUTE):
            return numbers.astype("timedelta64[m]")
        if (slots := len(np.unique(numbers))) in (48, 96):  # numbered half or quarter hours
            return np.asarray((numbers - numbers.min()) * 1440 / slots).astype("timedelta64[m]")
        if numbers.max() > 25:
            raise table.fault(
                f"{numbers.max():g} is no hour; write times of day like 14:30.",
                int(rows[numbers.argmax()]),
                name,
            )
        return numbers.astype("timedelta64[h]")
    if cells.str.fullmatch(r"\d{1,6}").all():  # 930 and 93000 are half past nine
        cells = cells.str.pad(4 if cells.str.len().max() <= 4 else 6, fillchar="0")
        cells = cells.str.replace(r"(\d\d)", r":\1", regex=True).str.lstrip(":")
    try:
        return parse_times_of_day(arrow_text(cells).combine_chunks())
    except CellError as error:
        text = f"{quoted(cells.iloc[error.place])} {error.cause}"
        raise table.fault(text, int(rows[error.place]), name) from None
