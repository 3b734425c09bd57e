"""What each column of a table of forecasts holds."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from forecast_bench.arrays import Texts
from forecast_bench.reading import vocabulary
from forecast_bench.reading.parse.cells import Kind
from forecast_bench.reading.table import RawTable
from forecast_bench.reading.vocabulary import plain, suggests
from forecast_bench.wording import listed, quoted

WHOLE_ID = "unique_id"
PROPHET_WIDTH = 0.8  # its default; the file does not say

CUTOFF = frozenset({"cutoff", "cut off", "cutoff date", "origin", "forecast origin"})
ISSUED = re.compile(
    r"(forecast )?(as of|asof|made|issued?|created|creation|snapshot|vintage|run|submitted)"
    r"( (on|at|in|date|month|week|time))?|forecast date"
)
MODEL = frozenset(
    {"model", "method", "forecaster", "source", "version", "scenario", "measure", "key figure"}
)
ACTUAL = frozenset({"y", "actual", "actuals", "observed", "ist"})
_POINT = frozenset({"forecast", "yhat", "mean", "prediction", "predictions", "point forecast"})
_FORECAST = frozenset(
    {"forecast", "forecasts", "fcst", "fc", "predicted", "prediction", "pred", "yhat", "plan"}
    | {"budget", "prognose", "prevision", "pronostico"}
)
_NO_FORECAST = frozenset(
    {"error", "err", "bias", "accuracy", "variance", "diff", "lower", "upper", "low", "high"}
    | {"min", "max", "lag", "horizon", "step", "std", "se", "sd"}
)
_QUANTILE = re.compile(
    r"(?i)(?:(?P<model>.+?)[-_ ])??(?:"
    r"(?:q|quantile)?[-_ ]?(?P<share>0[.,]\d+)"
    r"|[pq][-_ ]?(?P<percent>\d\d?(?:\.\d+)?)"
    r"|(?P<side>lo|hi)(?:w|wer|gh)?[-_ .]?(?P<width>\d\d(?:\.\d+)?)%?"
    r"|(?P<width2>\d\d)% (?P<side2>lo|hi)(?:w|gh)"
    r"|(?P<median>median))"
)


@dataclass
class ValueColumns:
    """One forecaster's columns."""

    name: str | None  # None if the column's name says only that it is a forecast
    mean: str
    median: str | None = None
    quantiles: dict[float, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*filter(None, [self.mean, self.median]), *self.quantiles.values()]


def loose(label: str) -> str:
    """An id without what a spreadsheet changes: case, leading zeros, '.0' and an apostrophe."""
    return re.sub(
        r"(?<![^/])(?:'?0+(?=\d)|')|\.0(?![^/])",
        "",
        unicodedata.normalize("NFKC", label).strip().casefold(),
    )


def find_ids(
    table: RawTable, kinds: Mapping[str, Kind], keys: Mapping[str, Texts], ids: Texts
) -> list[str | None]:
    """The column for each of the actual values' `keys`, or one for their whole `ids`.

    None stands for a key whose labels are the names of columns.
    """
    labels = [n for n in kinds if kinds[n] is not Kind.NUMBER or suggests(n, vocabulary.KEY)]
    for parts in (keys, {WHOLE_ID: ids}):
        found: list[str | None] = []
        for key, texts in parts.items():
            known = set(map(loose, set(texts.tolist())))
            free = [name for name in labels if name not in found]
            shares = {name: _share(table.sample(name), known) for name in free}
            named = [n for wanted in (f"{key}_id", key) for n in kinds if plain(n) == plain(wanted)]
            if named or any(shares.values()):
                found.append(named[0] if named else max(shares, key=shares.__getitem__))
            elif None not in found and any(loose(name) in known for name in kinds):
                found.append(None)
        if len(found) == len(parts):
            return found
    return []


def _share(cells: Sequence[str], known: Collection[str]) -> float:
    return sum(loose(cell) in known for cell in cells) / max(len(cells), 1)


def first_named(names: Collection[str], fits: Callable[[str], object]) -> str | None:
    return next((name for name in names if fits(plain(name))), None)


def find_values(
    table: RawTable, numbers: Sequence[str], given: Sequence[str]
) -> list[ValueColumns]:
    """`numbers` are the columns that are left; `given` are the point forecasts, if named."""
    bands = {name: band for name in numbers if name not in given and (band := _band(name))}
    rest = [name for name in numbers if name not in bands]
    points = list(given) or _points(table, rest, {owner for owner, _ in bands.values()})
    found = {
        name: ValueColumns(None if plain(name) in _POINT or len(points) == 1 else name, name)
        for name in points
    }
    if not points:  # quantiles alone, of which the median is then the point forecast
        for name, (owner, level) in bands.items():
            if level in (None, 0.5):
                found[owner or name] = ValueColumns(owner, name)
    if not found:
        raise table.fault(
            f"none of {listed(list(table.columns), 20)} holds forecasts; name the column with "
            "--target."
        )
    unnamed = [one for one in found.values() if one.name is None]
    for name, (owner, level) in bands.items():
        if own := found.get(owner) if owner else next(iter(unnamed), None):
            if level is None:
                own.median = name
            else:
                own.quantiles[level] = name
    if "ds" in table.columns:  # a library's layout, in which a column is named after its model
        for one in unnamed:
            if plain(one.mean) not in _POINT | ACTUAL and one.mean not in bands:
                one.name = one.mean
    return list(found.values())


def _band(name: str) -> tuple[str | None, float | None] | None:
    """Whose quantile a column holds, and its level, which is None for a median."""
    if name in ("yhat_lower", "yhat_upper"):
        return "yhat", round(0.5 + (PROPHET_WIDTH if "upper" in name else -PROPHET_WIDTH) / 2, 6)
    if not (match := _QUANTILE.fullmatch(name)):
        return None
    if match["median"]:
        return match["model"], None
    if width := match["width"] or match["width2"]:
        sign = -1 if (match["side"] or match["side2"]).lower() == "lo" else 1
        return match["model"], round(0.5 + sign * float(width) / 200, 6)
    level = (
        float(match["percent"]) / 100
        if match["percent"]
        else float(match["share"].replace(",", "."))
    )
    return match["model"], round(level, 6)


def _points(table: RawTable, numbers: Sequence[str], owners: Collection[str | None]) -> list[str]:
    numbers = [name for name in numbers if plain(name) not in vocabulary.ROW_NUMBER]
    free = [n for n in numbers if not suggests(n, ACTUAL | _NO_FORECAST) or n in owners]
    if "yhat" in free:  # Prophet's other columns are its parts
        return ["yhat"]
    named = [n for n in free if plain(n) in _POINT or suggests(n, _FORECAST) or n in owners]
    if "ds" in table.columns and not any(plain(name) in _POINT for name in named):
        named = free
    found = named or free or (numbers if len(numbers) == 1 and not owners else [])
    if len(found) > 1 and not named:
        raise table.fault(
            f"any of {listed(found, 20)} may hold forecasts, and none is named like a series of "
            f"the actual values; name each that does with --target, such as {quoted(found[0])}."
        )
    return list(found)
