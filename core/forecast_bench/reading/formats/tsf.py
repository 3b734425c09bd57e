"""The Monash archive's format: a few declarations, then one series a line."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecast_bench.arrays import Ints
from forecast_bench.errors import InputError
from forecast_bench.reading.layout.observations import Observations
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.parse.numbers import read_numbers
from forecast_bench.reading.parse.times import Times, counted_times, read_times
from forecast_bench.reading.table import TEXT, RawTable, as_text, combine, encode, first_places
from forecast_bench.timeindex.calendars import DAY, month_of, month_start
from forecast_bench.timeindex.frequency import parse_frequency


def read_tsf(text: str, source: str, options: ReadOptions) -> Observations:
    if options.known or options.past or options.static or options.time or options.target:
        raise InputError(f"{source} declares its own columns; drop the flags that name columns.")
    types, settings, rows = _split(text, source)
    *attributes, values = zip(*rows.values(), strict=True)
    lines = np.array(list(rows))
    columns = zip(types, attributes, strict=True)
    heads = RawTable(source, {name: as_text(pd.Series(cells)) for name, cells in columns}, lines)
    cells = pc.split_pattern(pa.array(values, pa.large_string()), ",")
    owners = pc.list_parent_indices(cells).to_numpy()
    flat = pd.Series(cells.flatten().cast(pa.string()), dtype=TEXT)
    steps = np.arange(len(owners)) - cells.offsets.to_numpy()[owners]
    names = [name for name, kind in types.items() if kind != "date"]
    if names and heads.columns[names[0]].is_unique:
        names = names[:1]
    keys = {name: heads.columns[name] for name in names} or {"line": pd.Series(lines)}
    series = combine([encode(key)[0] for key in keys.values()])
    dates = [name for name, kind in types.items() if kind == "date"]
    freq = settings.get("frequency") if dates else None
    horizon = settings.get("horizon")
    if horizon is not None and not (horizon.isdecimal() and int(horizon)):
        raise InputError(f"{source}: @horizon is not a whole number above 0; correct it.")
    return Observations(
        source,
        {name: key.iloc[first_places(series)] for name, key in keys.items()},
        series[owners],
        _times(heads, dates[0], freq, owners, steps) if freq else counted_times(steps),
        read_numbers(RawTable(source, {"values": flat}, lines[owners]), ["values"], ".")[0],
        options=options,
        place=lambda row: f"{source}, row {lines[owners[row]]}",
        freq=freq,
        horizon=int(horizon) if horizon else None,
        own_ends=True,
    )


def _split(text: str, source: str) -> tuple[dict[str, str], dict[str, str], dict[int, list[str]]]:
    """The attributes' types, the other declarations, and each series' fields by line number."""
    settings: dict[str, str] = {}
    types, rows = {}, {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if "data" not in settings and line.startswith("@"):
            word, name, kind = [*line[1:].split(), "", "", ""][:3]
            if word.lower() == "attribute":
                types[name] = kind.lower()
            else:
                settings[word.lower()] = name
            continue
        cells = line.split(":")
        if "data" not in settings or len(cells) != len(types) + 1:
            raise InputError(
                f"{source}, row {number}: a series must follow @data and have one field for each "
                "@attribute, then its values, with colons between; correct the line."
            )
        rows[number] = cells
    if not rows:
        raise InputError(f"{source}: there are no rows of data after @data; check the file.")
    return types, settings, rows


def _times(heads: RawTable, name: str, freq: str, owners: Ints, steps: Ints) -> Times:
    try:
        frequency = parse_frequency(freq)
    except InputError:
        raise heads.fault(f"@frequency {freq!r} is not known; correct or remove it.") from None
    text = heads.columns[name].str.replace(r" (\d\d)-(\d\d)-(\d\d)$", r" \1:\2:\3", regex=True)
    times = read_times(replace(heads, columns={name: text}), [name], ReadOptions())
    if times.stamps.dtype.kind != "M":
        raise heads.fault("this is not a date; write it like 2024-01-31 00-00-00.", 0, name)
    starts = times.stamps.view(np.int64)[times.codes]
    if frequency.unit == "months":
        first = month_of(starts)
        months = first[owners] + steps * frequency.size
        within = (starts - month_start(first))[owners]
        moments = np.minimum(month_start(months) + within, month_start(months + 1) - DAY)
    else:
        moments = starts[owners] + steps * frequency.size
    codes, distinct = encode(pd.Series(moments))
    return Times(codes, distinct.to_numpy().view("datetime64[us]"))
