"""What the pages' shared script needs in order to list and draw series."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import combinations

import altair as alt
import numpy as np

from forecast_bench.arrays import Ints, Texts
from forecast_bench.errors import printable
from forecast_bench.hierarchies.structure import Hierarchy
from forecast_bench.report.charts.theme import Chart, Row


@dataclass
class SharedTimes:
    """Each list of times is written once, since series and models share them."""

    places: dict[tuple[int, ...], int] = field(default_factory=dict)

    def shared(self, row: Row) -> Row:
        return row | {"ds": self.places.setdefault(tuple(row["ds"]), len(self.places))}

    @property
    def lists(self) -> list[tuple[int, ...]]:
        return list(self.places)


def listed_series(ids: Texts, places: Ints, hierarchy: Hierarchy | None) -> list[Row]:
    """The names, and in a hierarchy each one's `level`, count of `parts`, and totals `above`.

    `places` are those of the listed series in the hierarchy, and `above` are places in the list.
    """
    rows: list[Row] = [{"name": printable(name)} for name in ids]
    if hierarchy is None:
        return rows
    listed = np.full(len(hierarchy), -1)
    listed[places] = np.arange(len(places))
    totals = _totals_above(hierarchy)
    parts = np.bincount(totals[totals >= 0], minlength=len(hierarchy))
    for row, place in zip(rows, places, strict=True):
        above = listed[totals[place][totals[place] >= 0]]
        level = printable(hierarchy.names[hierarchy.levels[place]])
        row |= {"level": level, "parts": int(parts[place]), "above": above[above >= 0].tolist()}
    return rows


def _totals_above(hierarchy: Hierarchy) -> Ints:
    """[series, level], the total that a series is a part of at each level just above; or -1."""
    members, count = hierarchy.members, len(hierarchy.names)
    totals, nests = np.full((len(hierarchy), count), -1), np.zeros((count, count), bool)
    for upper, lower in combinations(range(count), 2):
        totals[members[lower], upper] = members[upper]
        nests[upper, lower] = np.array_equal(totals[members[lower], upper], members[upper])
    return np.where((nests & ~(nests @ nests)).T[hierarchy.levels], totals, -1)


def page_spec(chart: Chart) -> Row:
    """The script fills in its `rows`."""
    return dict(chart.properties(data=alt.NamedData("rows")).to_dict(validate=False))
