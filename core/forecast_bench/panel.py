"""Any number of series of any lengths, in flat read-only arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from forecast_bench.arrays import Bools, Floats, Ints, Stamps, Texts


def _rebuilt(record: Any) -> tuple[type, tuple[Any, ...]]:
    """Pickles the fields alone: another thread may fill a cached property meanwhile."""
    return type(record), tuple(getattr(record, field.name) for field in fields(record))


@dataclass(frozen=True, eq=False)
class Covariates:
    """Named numeric columns. NaN is a missing value."""

    names: tuple[str, ...]
    values: Floats  # [..., column]

    __reduce__ = _rebuilt

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @classmethod
    def none(cls, rows: int) -> Covariates:
        return cls((), np.empty((rows, 0)))

    def __len__(self) -> int:
        return len(self.names)

    def take(self, rows: Ints | Bools) -> Covariates:
        if self.names:
            return Covariates(self.names, self.values[rows])
        shape = (int(np.count_nonzero(rows)),) if rows.dtype == np.bool_ else rows.shape
        return Covariates((), np.empty((*shape, 0)))


@dataclass(frozen=True, eq=False)
class Future:
    """What is known in advance about the steps to forecast; never the target."""

    stamps: Stamps  # [series, horizon]
    known: Covariates  # [series, horizon, column]

    def take(self, series: Ints) -> Future:
        return Future(self.stamps[series], self.known.take(series))


@dataclass(frozen=True, eq=False)
class Panel:
    """Series laid end to end, each on consecutive ticks of one clock.

    A series starts with an observed value; NaN after that is a gap.
    """

    values: Floats  # [observation]
    offsets: Ints  # [series + 1], where each series begins in `values`
    ids: Texts  # [series]
    rows: Ints  # [series], each series' position in the whole dataset
    clock: Stamps  # [tick], ascending
    starts: Ints  # [series], the tick of each series' first value
    dated: bool  # one tick is the same moment for every series
    past: Covariates  # [observation, column], observed only up to the origin
    known: Covariates  # [observation, column], known in advance
    static: Covariates  # [series, column]

    __reduce__ = _rebuilt

    def __post_init__(self) -> None:
        for array in (self.values, self.offsets, self.ids, self.rows, self.clock, self.starts):
            array.flags.writeable = False

    @classmethod
    def from_flat(
        cls,
        values: ArrayLike,
        lengths: ArrayLike,
        *,
        ids: ArrayLike | None = None,
        clock: Stamps | None = None,
        starts: ArrayLike | None = None,
        dated: bool = False,
        past: Covariates | None = None,
        known: Covariates | None = None,
        static: Covariates | None = None,
    ) -> Panel:
        """A panel from series laid end to end. The default clock counts steps from 1."""
        flat = np.asarray(values, dtype=np.float64).view()
        sizes = np.asarray(lengths, dtype=np.int64)
        rows = np.arange(len(sizes))
        first = np.zeros_like(sizes) if starts is None else np.array(starts, dtype=np.int64)
        return cls(
            values=flat,
            offsets=_offsets(sizes),
            ids=np.array(rows + 1 if ids is None else ids, dtype=np.str_),
            rows=rows,
            clock=np.arange(1, (first + sizes).max(initial=0) + 1) if clock is None else clock,
            starts=first,
            dated=dated,
            past=past or Covariates.none(len(flat)),
            known=known or Covariates.none(len(flat)),
            static=static or Covariates.none(len(sizes)),
        )

    @classmethod
    def from_series(cls, series: Iterable[ArrayLike], **options: Any) -> Panel:
        """A panel from one array a series; `options` are those of `from_flat`."""
        arrays = [np.asarray(one, dtype=np.float64) for one in series]
        return cls.from_flat(np.concatenate(arrays), [len(one) for one in arrays], **options)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def ends(self) -> Ints:
        """The tick after each series' last value."""
        return self.starts + self.lengths

    @property
    def shares_clock(self) -> bool:
        """Whether a joint model may mix the series: several of them, ending at one moment."""
        return self.dated and len(self) > 1 and bool(np.ptp(self.ends) == 0)

    @cached_property
    def mostly_zero(self) -> bool:
        """Whether over half of the observed values are zero, as in intermittent demand.

        Zeros before a series' first sale do not count: it may not have been launched.
        """
        sold = np.append(np.flatnonzero(np.abs(self.values) > 0), len(self.values))
        firsts = sold[np.searchsorted(sold, self.offsets[:-1])]
        firsts = np.where(firsts < self.offsets[1:], firsts, self.offsets[:-1])
        zeros = np.flatnonzero(self.values == 0)
        early = np.searchsorted(zeros, firsts) - np.searchsorted(zeros, self.offsets[:-1])
        return bool(len(zeros) - early.sum() > len(sold) - 1)

    @property
    def positions(self) -> Ints:
        """[observation], each value's place in its own series."""
        return np.arange(len(self.values)) - np.repeat(self.offsets[:-1], self.lengths)

    @property
    def stamps(self) -> Stamps:
        """[observation]"""
        return self.clock[self.positions + np.repeat(self.starts, self.lengths)]

    def span(self, index: int) -> slice:
        """Where one series lies in `values`, `past` and `known`."""
        return slice(self.offsets[index], self.offsets[index + 1])

    def series(self, index: int) -> Floats:
        return self.values[self.span(index)]

    def cells(self, series: Ints, lengths: Ints | None = None) -> Ints:
        """Where the first `lengths` values of some series lie in `values`, `past` and `known`."""
        lengths = self.lengths[series] if lengths is None else lengths
        cells: Ints = np.repeat(self.offsets[series] - _offsets(lengths)[:-1], lengths)
        cells += np.arange(len(cells))
        return cells

    def locate(self, ids: Texts) -> Ints:
        """[series], the place of each one's id among `ids`, such as a fit's; -1 if it is new."""
        if not len(ids) or np.array_equal(ids, self.ids):
            return np.arange(len(self)) if len(ids) else np.full(len(self), -1)
        order = np.argsort(ids)
        places = order.take(np.searchsorted(ids, self.ids, sorter=order), mode="clip")
        return np.where(ids[places] == self.ids, places, -1)

    def with_values(self, values: Floats) -> Panel:
        """The same series with other `values` [observation]."""
        return self if values is self.values else replace(self, values=values.view())

    def with_covariates(self, kinds: Sequence[str]) -> Panel:
        """With only those of the kinds "past", "known" and "static"."""
        return replace(
            self,
            past=self.past if "past" in kinds else Covariates.none(len(self.values)),
            known=self.known if "known" in kinds else Covariates.none(len(self.values)),
            static=self.static if "static" in kinds else Covariates.none(len(self)),
        )

    def take(self, series: Ints | Sequence[int], lengths: Ints | None = None) -> Panel:
        """A copy of some series, repeats allowed, each cut to its first `lengths` values."""
        chosen = np.asarray(series, dtype=np.int64)
        lengths = self.lengths[chosen] if lengths is None else lengths
        return replace(
            self._with_observations(self.cells(chosen, lengths), _offsets(lengths)),
            ids=self.ids[chosen],
            rows=self.rows[chosen],
            starts=self.starts[chosen],
            static=self.static.take(chosen),
        )

    def until(self, origins: Ints) -> Panel:
        """Each series' first `origins` values, as a copy: a view would leak through `.base`."""
        runs = np.column_stack([origins, self.lengths - origins]).ravel()
        kept = np.repeat(np.tile([True, False], len(self)), runs)
        return self._with_observations(kept, _offsets(origins))

    def since(self, firsts: Ints) -> Panel:
        """Each series without its first `firsts` values."""
        if not firsts.any():
            return self
        kept = self.positions >= np.repeat(firsts, self.lengths)
        later = self._with_observations(kept, _offsets(self.lengths - firsts))
        return replace(later, starts=self.starts + firsts)

    def _with_observations(self, source: Ints | Bools, offsets: Ints) -> Panel:
        return replace(
            self,
            values=self.values[source],
            offsets=offsets,
            past=self.past.take(source),
            known=self.known.take(source),
        )

    def window(self, first: Ints, width: int) -> Floats:
        """[series, ..., width] values from place `first` [series, ...] on; NaN outside a series."""
        lift = (slice(None), *(None,) * first.ndim)
        places = first[..., None] + np.arange(width)
        inside = (places >= 0) & (places < self.lengths[lift])
        found = self.values.take(self.offsets[:-1][lift] + places, mode="clip")
        return np.where(inside, found, np.nan)

    def tail(self, width: int) -> Floats:
        """[series, width] last values, with NaN before the start of a shorter series."""
        return self.window(self.lengths - width, width)

    def future(self, origins: Ints, horizon: int) -> Future:
        """What is known in advance after each origin. Past the data, its last row is repeated."""
        places = origins[:, None] + np.arange(horizon)
        stamps = self.clock.take(self.starts[:, None] + places, mode="clip")
        rows = np.minimum(self.offsets[:-1, None] + places, self.offsets[1:, None] - 1)
        return Future(stamps, self.known.take(rows))

    def differences(self, lag: int) -> Floats:
        """[observation], each value minus the one `lag` steps earlier, or NaN if there is none."""
        result = np.empty(len(self.values))
        np.subtract(self.values[lag:], self.values[:-lag], out=result[lag:])
        heads = np.minimum(self.lengths, lag)
        places = np.repeat(self.offsets[:-1] - _offsets(heads)[:-1], heads)
        result[places + np.arange(len(places))] = np.nan
        return result

    def means(self, terms: Floats, origins: Ints | None = None) -> Floats:
        """Each series' mean of `terms` [observation], leaving NaN out.

        With ascending `origins` [series, window], the mean before each of them.
        """
        cuts = self.lengths[:, None] if origins is None else origins
        edges = self.offsets[:-1, None] + np.pad(cuts, ((0, 0), (1, 0)))
        present = ~np.isnan(terms)
        padded = np.zeros(len(terms) + 1)  # reduceat needs a cell at the last edge
        np.copyto(padded[:-1], terms, where=present)
        # Summing by segment keeps a huge series from drowning a tiny one in rounding error.
        sums = np.add.reduceat(padded, edges.ravel()).reshape(edges.shape)[:, :-1]
        sums = np.where(np.diff(edges) > 0, sums, 0.0).cumsum(axis=1)
        absent = np.searchsorted(np.flatnonzero(~present), edges)
        with np.errstate(invalid="ignore"):
            means: Floats = sums / (cuts - (absent[:, 1:] - absent[:, :1]))
        return means[:, 0] if origins is None else means

    def filled(self, season: int = 1) -> Panel:
        """Gaps filled from the past: by the same point of an earlier season, else the last value.

        Covariates carry their last value forward, and stay NaN before their first.
        """
        if not any(np.isnan(a).any() for a in (self.values, self.past.values, self.known.values)):
            return self
        positions = self.positions
        values = _carry_forward(self.values[:, None], positions, season)
        if season > 1:
            values = _carry_forward(values, positions, 1)
        return replace(
            self,
            values=values[:, 0],
            past=replace(self.past, values=_carry_forward(self.past.values, positions, 1)),
            known=replace(self.known, values=_carry_forward(self.known.values, positions, 1)),
        )


def _offsets(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _carry_forward(columns: Floats, positions: Ints, lag: int) -> Floats:
    """Replace NaN by the latest value a whole number of `lag` steps earlier in the same series."""
    count, width = columns.shape
    cycles = -(-count // lag)
    sources = np.zeros((cycles * lag, width), dtype=np.int64)
    # A series' first cycle is always its own source, so nothing carries over from its neighbour.
    own = ~np.isnan(columns) | (positions < lag)[:, None]
    sources[:count] = np.where(own, np.arange(count)[:, None], 0)
    latest = np.maximum.accumulate(sources.reshape(cycles, lag, width), axis=0)
    return np.take_along_axis(columns, latest.reshape(cycles * lag, width)[:count], axis=0)
