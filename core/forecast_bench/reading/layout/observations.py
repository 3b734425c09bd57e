"""What every layout and format comes down to: rows of series, time and value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats
from forecast_bench.errors import InputError
from forecast_bench.reading.options import ReadOptions, as_names
from forecast_bench.reading.parse.times import Times
from forecast_bench.reading.table import Codes, Column, combine, encode, first_places
from forecast_bench.reading.vocabulary import plain
from forecast_bench.wording import listed

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Covariate:
    role: str  # "known", "past" or "static"; or "compare", which no model is given
    cells: Column  # [row], floats or categories


@dataclass(frozen=True, eq=False)
class Observations:
    source: str  # how messages name the file or files
    keys: Mapping[str, Column]  # [series] each; none for a lone series with no name
    series: Codes  # [row], numbered in order of appearance
    times: Times
    values: Floats  # [row]
    options: ReadOptions  # as given, with what has been inferred so far
    place: Callable[[int], str]  # the file and row that a message should name
    notes: tuple[str, ...] = ()
    covariates: Mapping[str, Covariate] = field(default_factory=dict)
    pivoted: bool = False  # an empty cell stands for an absent row
    adds_up: bool = False  # the target is named like sales, of which no row may mean none
    freq: str | None = None  # as the file declares it
    horizon: int | None = None
    own_ends: bool = False  # the series are not meant to end together

    @property
    def count(self) -> int:
        return len(next(iter(self.keys.values()))) if self.keys else 1

    @property
    def newest_first(self) -> bool:
        """If so, the earlier of two rows with one stamp is the later in time."""
        steps = np.diff(self.times.stamps.view(np.int64)[self.times.codes[:100_000]])
        return bool(np.sum(steps < 0) > 3 * np.sum(steps > 0))

    def name(self, series: int) -> str:
        return "/".join(str(key.iloc[series]) for key in self.keys.values())

    def about(self, role: str) -> str:
        """The source, with the columns that hold the "time" or the "target" if they have names."""
        names = as_names(getattr(self.options, role))
        return f"{self.source}, column {listed(names)}" if names else self.source

    def fault(self, row: int | np.integer, text: str) -> InputError:
        return InputError(f"{self.place(int(row))}: {text}")


def merge(parts: Sequence[Observations], names: Sequence[str], pooled: bool) -> Observations:
    """Several files as one. A key's rows are one series unless its files overlap in time."""
    first = parts[0]
    for part in parts[1:]:
        _check_alike(first, part)
    files = np.repeat(np.arange(len(parts)), [part.count for part in parts])
    keys = {
        name: pd.concat([_match(part.keys, name, place) for part in parts], ignore_index=True)
        for place, name in enumerate(first.keys)
    }
    series = _joined([part.series for part in parts], [part.count for part in parts])
    times = _merge_times([part.times for part in parts])
    owners = combine([np.zeros(len(files), np.int32), *(encode(key)[0] for key in keys.values())])
    if not pooled and _overlap(owners, series, times):
        keys = {"file": pd.Series(np.array(names, dtype=object)[files]), **keys}
        owners = np.arange(len(files), dtype=np.int32)
    ends = np.cumsum([len(part.values) for part in parts])

    def place(row: int) -> str:
        index = int(np.searchsorted(ends, row, side="right"))
        return parts[index].place(row - int(ends[index]) + len(parts[index].values))

    covariates = {
        name: replace(
            one, cells=pd.concat([_match(part.covariates, name, index).cells for part in parts])
        )
        for index, (name, one) in enumerate(first.covariates.items())
    }
    return replace(
        first,
        source=f"{first.source} and {len(parts) - 1} more",
        keys={name: key.iloc[first_places(owners)] for name, key in keys.items()},
        series=owners[series],
        times=times,
        values=np.concatenate([part.values for part in parts]),
        options=ReadOptions(
            **{
                name: value
                for name, value in vars(first.options).items()
                if all(getattr(part.options, name) in (value, None) for part in parts)
            }
        ),
        place=place,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes))[:8],
        covariates=covariates,
    )


def _match(columns: Mapping[str, T], name: str, place: int) -> T:
    """Another file's column of that name, else the one in that place."""
    return {plain(own): one for own, one in columns.items()}.get(
        plain(name), [*columns.values()][place]
    )


def _check_alike(first: Observations, other: Observations) -> None:
    def clock(part: Observations) -> tuple[object, ...]:
        return (
            part.times.stamps.dtype,
            part.times.offsets is None,
            part.times.dated,
            part.times.fiscal,
        )

    if clock(first) != clock(other):
        raise InputError(
            f"{other.source} and {first.source} give time in different ways; "
            "write it alike in both, or read them one at a time."
        )
    if len(first.keys) != len(other.keys) or len(first.covariates) != len(other.covariates):
        mine, theirs = (listed([*one.keys, *one.covariates]) or "none" for one in (other, first))
        raise InputError(
            f"{other.source} has the id and covariate columns {mine}, but {first.source} has "
            f"{theirs}; name the same ones with --id."
        )


def _joined(codes: Sequence[Codes], counts: Sequence[int]) -> Codes:
    shifts = np.cumsum([0, *counts[:-1]], dtype=np.int32)
    return np.concatenate([part + shift for part, shift in zip(codes, shifts, strict=True)])


def _merge_times(parts: Sequence[Times]) -> Times:
    offsets = [part.offsets for part in parts if part.offsets is not None]
    return replace(
        parts[0],
        codes=_joined([part.codes for part in parts], [len(part.stamps) for part in parts]),
        stamps=np.concatenate([part.stamps for part in parts]),
        offsets=np.concatenate(offsets) if offsets else None,
    )


def _overlap(owners: Codes, series: Codes, times: Times) -> bool:
    """Exports that share only a day or two at their ends are still one series, with repeats."""
    spans = pd.Series(times.stamps.view(np.int64)[times.codes]).groupby(series).agg(["min", "max"])
    order = np.lexsort((spans["min"], owners))
    first, last = spans.to_numpy()[order].T
    shared = np.minimum(last[1:], last[:-1]) - first[1:]
    shorter = np.minimum((last - first)[1:], (last - first)[:-1])
    return bool(((2 * shared >= shorter) & (np.diff(owners[order]) == 0)).any())
