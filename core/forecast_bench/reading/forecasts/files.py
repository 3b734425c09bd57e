"""A file or frame of forecasts as rows of series, time and figures, through the one reader."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats, Ints, Texts
from forecast_bench.errors import InputError, notices
from forecast_bench.reading import vocabulary
from forecast_bench.reading.forecasts import columns
from forecast_bench.reading.forecasts.columns import ValueColumns, first_named, loose
from forecast_bench.reading.formats.frames import foreign_table, frame_table
from forecast_bench.reading.formats.sources import load_file
from forecast_bench.reading.layout.layouts import observe
from forecast_bench.reading.layout.observations import Observations
from forecast_bench.reading.layout.pivots import time_in
from forecast_bench.reading.layout.roles import find_time
from forecast_bench.reading.options import ReadOptions, as_names
from forecast_bench.reading.parse.cells import TIME_OF_DAY, Kind, part_of_year, period_of
from forecast_bench.reading.parse.numbers import column_kind
from forecast_bench.reading.parse.times import Times, read_times
from forecast_bench.reading.read import Source, read_table
from forecast_bench.reading.table import RawTable, as_text, combine, encode
from forecast_bench.reading.vocabulary import is_key, plain
from forecast_bench.wording import listed, quoted

# The reader's options that a file of forecasts takes, each after `forecast_`.
OPTIONS = (
    "time",
    "target",
    "id",
    "layout",
    "date_order",
    "decimal",
    "sheet",
    "separator",
    "encoding",
)
_MONTH = re.compile(r"[^\W\d]+\W*\d{4}")
_FLAG = re.compile(rf"--({'|'.join(OPTIONS).replace('_', '-')})\b")


@dataclass(frozen=True, eq=False)
class ForecastRows:
    """One forecaster's rows of one file."""

    source: str
    name: str | None  # if the file gives one
    seed: int | None  # only `run --forecasts` writes one
    ids: Texts | None  # [series]; None if the file names no series
    series: Ints  # [row]
    times: Times
    dayless: bool  # its times are written as months or longer periods
    cutoffs: Times | None
    issued: bool  # a cutoff is the day of the forecast, whose own period was not yet seen
    mean: Floats  # [row], NaN in an empty cell
    median: Floats
    quantiles: Mapping[float, Floats]
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class SeriesKeys:
    """How the actual values name their series."""

    dataset: str
    keys: Mapping[str, Texts]  # [series] each
    ids: Texts


def forecast_table(source: Source, options: ReadOptions) -> RawTable:
    try:
        if not isinstance(source, str):
            is_pandas = isinstance(source, pd.DataFrame | pd.Series)
            return frame_table(source) if is_pandas else foreign_table(source)[0]
        if not source.lower().endswith(".json"):
            return read_table(source, options)
        file = load_file(source)
        try:
            frame = pd.DataFrame(json.loads(file.content))
        except ValueError:
            raise InputError(f"{source} is not a JSON list of rows; save it as CSV.") from None
        return replace(frame_table(frame, source), rows=range(1, len(frame) + 1))
    except InputError as error:
        raise _with_own_flags(error) from None


def forecast_rows(table: RawTable, names: SeriesKeys, options: ReadOptions) -> list[ForecastRows]:
    try:
        return list(_rows(_of_dataset(table, names.dataset), names, options))
    except InputError as error:
        raise _with_own_flags(error) from None


def _with_own_flags(error: InputError) -> InputError:
    """The flags that the reader names describe the actual values."""
    return InputError(_FLAG.sub(r"--forecast-\1", str(error)))


def _of_dataset(table: RawTable, dataset: str) -> RawTable:
    """A run's file may hold several datasets, each with its own key columns."""
    if not {"dataset", "seed"} <= table.columns.keys():
        return table
    codes, names = encode(as_text(table.columns["dataset"]))
    if len(names) > 1:
        if dataset not in (held := names.tolist()):
            raise table.fault(
                f"it holds forecasts of {listed(held)}, and none of {quoted(dataset)}; give "
                "--actual for those that you want scored."
            )
        table = table.take(codes == held.index(dataset))
    return replace(table, columns={n: c for n, c in table.columns.items() if n != "dataset"})


@dataclass(frozen=True)
class _Labels:
    """The columns that say whose forecast a row is, of what, and from when."""

    ids: Sequence[str | None]
    cutoff: str | None
    model: str | None
    seed: str | None

    @property
    def names(self) -> list[str]:
        return list(filter(None, [*self.ids, self.cutoff, self.model, self.seed]))


def _rows(table: RawTable, names: SeriesKeys, options: ReadOptions) -> Iterator[ForecastRows]:
    rows, labels, forecasters = _observe(table, names, options)
    notices.info("%s: %s.", rows.source, _summary(rows, labels, forecasters))
    forecasters = forecasters or [ValueColumns(None, "forecast")]
    wanted = _names(forecasters)
    values = dict(zip(wanted, rows.values.reshape(len(wanted), -1), strict=True))
    for one in forecasters:
        yield from _split(rows, labels, one, values, _is_dayless(table, rows), options)


def _observe(
    table: RawTable, names: SeriesKeys, options: ReadOptions
) -> tuple[Observations, _Labels, list[ValueColumns]]:
    """There are no `ValueColumns` if the columns are periods or series."""
    if not len(table):
        raise table.fault("there are no rows of forecasts; check the export.")
    time, target = table.find(options.time, "--time"), table.find(options.target, "--target")
    kinds = {name: column_kind(table, name) for name in table.columns if name not in time + target}
    across = [name for name in kinds if _is_period(name) and kinds[name] is not Kind.TEXT]
    if time or target or "ds" in kinds or options.layout in ("long", "columns"):
        across = []
    kinds = {n: kind for n, kind in kinds.items() if kind is not Kind.EMPTY and n not in across}
    labels = _labels(table, kinds, names, options, timed=bool(time or across))
    kinds = {name: kind for name, kind in kinds.items() if name not in labels.names}
    options = replace(options, id=labels.names or "none")
    if across or options.layout == "rows":
        layout = "rows" if len(across) < 2 else options.layout
        rows = observe(table, replace(options, layout=layout))
        return rows, labels, []
    if not (time := time or find_time(table, kinds, bool(target))):
        raise table.fault("no column says which time a forecast is for; name it with --time.")
    numbers = [n for n, kind in kinds.items() if kind is Kind.NUMBER and n not in time]
    if None in labels.ids:  # a series a column
        known = {loose(text) for key in (names.ids, *names.keys.values()) for text in set(key)}
        wanted = target or [n for n in numbers if loose(n) in known or not vocabulary.is_total(n)]
        rows = observe(table, replace(options, time=time, target=wanted))
        lone = {"variable": pd.Series([wanted[0]] * rows.count)}
        return replace(rows, keys=lone | dict(rows.keys)), labels, []
    forecasters = columns.find_values(table, numbers, target)
    rows = observe(table, replace(options, time=time, target=_names(forecasters)))
    return rows, labels, forecasters


def _names(forecasters: Sequence[ValueColumns]) -> list[str]:
    return list(dict.fromkeys(name for one in forecasters for name in one.names))


def _summary(rows: Observations, labels: _Labels, forecasters: Sequence[ValueColumns]) -> str:
    """The reader's own account, but for the roles that it was told only so as to read them."""
    roles: dict[str, Sequence[object]] = {
        "forecasts in": [one.mean for one in forecasters],
        "id": list(filter(None, labels.ids)),
        "made after" if plain(labels.cutoff or "") in columns.CUTOFF else "made on": [labels.cutoff]
        * bool(labels.cutoff),
    }
    told = ("id ", *(("target ", "a series a column") if forecasters else ()))
    parts = [f"{role} {listed(names)}" for role, names in roles.items() if names]
    return "; ".join([*parts, *(note for note in rows.notes if not note.startswith(told))])


def _is_dayless(table: RawTable, rows: Observations) -> bool:
    time = as_names(rows.options.time)
    written = table.sample(time[0]) if len(time) == 1 else filter(None, map(time_in, table.columns))
    spans = [
        period.a_year in (None, 2, 4, 12)
        if (period := period_of(text))
        else bool(_MONTH.fullmatch(text))
        for text in written
    ]
    return bool(spans) and all(spans)


def _is_period(name: str) -> bool:
    return bool(time_in(name) or part_of_year(name) or TIME_OF_DAY.fullmatch(name))


def _labels(
    table: RawTable, kinds: Mapping[str, Kind], names: SeriesKeys, options: ReadOptions, timed: bool
) -> _Labels:
    ids: Sequence[str | None] = table.find(options.id, "--id")
    ids = ids or columns.find_ids(table, kinds, names.keys, names.ids)
    free = [name for name in kinds if name not in ids]
    cutoff = first_named(
        [n for n in free if kinds[n] is not Kind.TEXT], columns.CUTOFF.__contains__
    )
    dates = [name for name in free if kinds[name] is Kind.DATE]
    # Alone, a 'Forecast date' is the date that is forecast.
    if timed or len(dates) > 1:
        cutoff = cutoff or first_named(dates, columns.ISSUED.fullmatch)
    texts = [name for name in free if kinds[name] is Kind.TEXT]
    model = first_named(texts, columns.MODEL.__contains__)
    if not ids:  # so that a message can say which names are unknown
        others = [name for name in texts if name != model and len(names.ids) > 1]
        ids = [name for name in free if is_key(name)][: len(names.keys)] or others[:1]
    return _Labels(ids, cutoff, model, "seed" if "seed" in free and model else None)


def _split(
    rows: Observations,
    labels: _Labels,
    own: ValueColumns,
    values: Mapping[str, Floats],
    dayless: bool,
    options: ReadOptions,
) -> Iterator[ForecastRows]:
    """The rows of each model and seed. `rows` may go on with the other columns of `values`."""
    count = len(values[own.mean])
    series, codes = rows.series[:count], rows.times.codes[:count]
    keys = {name: key.iloc[: series.max() + 1] for name, key in rows.keys.items()}
    texts = {name: key.to_numpy(object).astype(np.str_) for name, key in keys.items()}
    parts = [texts[name or "variable"] for name in labels.ids]
    ids, places = None, np.zeros(series.max() + 1, np.int64)
    if parts:
        joined = reduce(lambda left, right: np.strings.add(np.strings.add(left, "/"), right), parts)
        ids, places = np.unique(joined, return_inverse=True)
    cutoffs = None
    if labels.cutoff:
        table = RawTable(rows.source, {labels.cutoff: keys[labels.cutoff]}, range(len(places)))
        try:
            cutoffs = read_times(table, [labels.cutoff], options)
        except InputError as error:
            raise InputError(re.sub(r"row \d+, ", "", str(error))) from None
    models, seeds = (
        texts[name] if name else np.full(len(places), "") for name in (labels.model, labels.seed)
    )
    if labels.model and not labels.seed:
        points = [places[series], codes, *([cutoffs.codes[series]] if cutoffs else [])]
        if combine([part.astype(np.int32) for part in points]).max() + 1 == count:
            # No point has two forecasts, so the column says only what made each of them.
            made = [model for model in np.unique(models) if not model.endswith("(fallback)")]
            models = np.full(len(places), made[0] if len(made) == 1 else "")
    notes = _notes(own)
    median = values[own.median or own.quantiles.get(0.5, own.mean)]
    groups = pd.DataFrame({"model": models, "seed": seeds}).groupby(["model", "seed"], sort=False)
    owners = groups.ngroup().to_numpy()
    for group, first in enumerate(np.unique(owners, return_index=True)[1]):
        model, seed = str(models[first]), str(seeds[first])
        if plain(model) in columns.ACTUAL:
            continue
        if seed and not re.fullmatch(r"\d{1,9}(\.0)?", seed):
            raise InputError(f"{rows.source}: the seed {quoted(seed)} is not a whole number.")
        chosen = np.flatnonzero(owners[series] == group)
        mean = values[own.mean][chosen]
        yield ForecastRows(
            rows.source,
            " ".join(filter(None, [model, own.name])) or None,
            int(float(seed)) if seed else None,
            ids,
            places[series[chosen]],
            replace(rows.times, codes=codes[chosen]),
            dayless,
            cutoffs and replace(cutoffs, codes=cutoffs.codes[series[chosen]]),
            plain(labels.cutoff or "") not in columns.CUTOFF,
            mean,
            np.where(np.isnan(median[chosen]), mean, median[chosen]),
            {level: values[name][chosen] for level, name in sorted(own.quantiles.items())},
            notes,
        )


def _notes(own: ValueColumns) -> tuple[str, ...]:
    if "yhat_lower" not in own.quantiles.values():
        return ()
    return (
        f"yhat_lower and yhat_upper are taken as Prophet's usual {columns.PROPHET_WIDTH:.0%} band",
    )
