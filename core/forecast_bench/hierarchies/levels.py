"""From the keys that `--hierarchy` names to its levels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from forecast_bench.arrays import Bools, Floats, Ints, Texts
from forecast_bench.errors import InputError, notices
from forecast_bench.hierarchies.structure import Hierarchy
from forecast_bench.wording import counted, listed, quoted

ALL = "(all)"
MOST_LEVELS = 64
_TOTAL_LABELS = (ALL, "all", "total", "grand total", "subtotal")
_ROUNDING = 1e-3  # of a total, by which it may differ from the sum of its parts
_LABELLED_ROUNDING = 0.05  # the same, if its label says that it is one
_SHORTFALL = 0.25  # a series that lies so far below its supposed parts is no total


def level_keys(chains: Sequence[Sequence[str]], keys: Sequence[str]) -> dict[str, list[str]]:
    """Each level's name and keys, from the top down. Keys that no chain names split the bottom."""
    if (count := int(np.prod([len(chain) + 1 for chain in chains]))) > MOST_LEVELS:
        raise InputError(f"--hierarchy makes {count:,} levels, and the limit is {MOST_LEVELS}.")
    choices = product(*([chain[:depth] for depth in range(len(chain) + 1)] for chain in chains))
    levels = {
        " × ".join(filter(None, map("/".join, parts))) or "total": [k for p in parts for k in p]
        for parts in sorted(choices, key=lambda parts: (sum(map(len, parts)), -len(parts[0])))
    }
    if unnamed := [key for key in keys if not any(key in chain for chain in chains)]:
        levels["/".join(unnamed)] = list(keys)
    return levels


def structure(
    keys: pd.DataFrame, levels: Mapping[str, list[str]]
) -> tuple[Hierarchy, dict[str, Texts]]:
    """With every series' keys, which are ALL where it sums over them."""
    groups = [_groups(keys, used) for used in levels.values()]
    firsts = [np.unique(codes, return_index=True)[1] for codes in groups]
    starts = np.cumsum([0, *map(len, firsts[:-1])])
    labels = {
        name: np.concatenate(
            [
                column.to_numpy(str)[first] if name in used else np.full(len(first), ALL)
                for used, first in zip(levels.values(), firsts, strict=True)
            ]
        )
        for name, column in ((str(name), keys[name]) for name in keys)
    }
    return Hierarchy(tuple(levels), np.array(groups) + starts[:, None]), labels


def totals_among(keys: pd.DataFrame, values: Floats, levels: Mapping[str, list[str]]) -> Bools:
    """[series], the sums of others, by their labels or by their `values` [series, tick]."""
    found = _labelled_totals(keys, values)
    sums = np.nansum(np.abs(values), axis=1)
    for used in reversed([*levels.values()]):
        groups = np.where(found, -1, _groups(keys, used))
        sizes, counts = (np.bincount(groups + 1, terms)[groups + 1] for terms in (sums, sums > 0))
        # A total is about half of its group, and has two parts at the least.
        for series in np.flatnonzero(~found & (counts > 2) & (np.abs(sums - sizes / 2) < sums / 4)):
            others = np.nansum(values[groups == groups[series]], axis=0) - values[series]
            gaps = np.abs(others - values[series])
            found[series] = (
                np.nansum(gaps) <= _ROUNDING * sums[series] and np.nanstd(values[series]) > 0
            )
    if found.any():
        names = keys[found].agg("/".join, axis=1).tolist()
        notices.info(
            f"Took {counted(len(names), 'series')} for totals of others, which are summed anew: "
            f"{listed(names)}."
        )
    return found


def _labelled_totals(keys: pd.DataFrame, values: Floats) -> Bools:
    """A label such as "All" may be a brand's. A total is never less than its parts."""
    marks = keys.map(lambda label: label.casefold() in _TOTAL_LABELS).to_numpy(np.bool_)
    found, plain = np.zeros(len(keys), np.bool_), ~marks.any(axis=1)
    for summed in np.unique(marks[~plain], axis=0):
        groups = _groups(keys, list(keys.columns[~summed]))
        own = (marks == summed).all(axis=1) & np.isin(groups, groups[plain])
        parts = pd.DataFrame(values[plain]).groupby(groups[plain]).sum().loc[groups[own]]
        excess, size = np.nan_to_num(values[own] - parts.to_numpy()), np.nansum(abs(values[own]))
        if np.abs(excess).sum() <= _LABELLED_ROUNDING * size:
            found |= own
        elif -excess.clip(max=0).sum() <= _SHORTFALL * size:
            raise InputError(
                f"--hierarchy: {quoted('/'.join(keys[own].iloc[0]))} is named like a total, but "
                "is not the sum of its parts; remove its rows, or rename it if it is no total."
            )
    if (clash := ~found & (keys == ALL).any(axis=1).to_numpy()).any():
        raise InputError(
            f"--hierarchy: {quoted('/'.join(keys[clash].iloc[0]))} is no sum of other series, and "
            f"{ALL} names the totals; rename it."
        )
    return found


def check_nesting(keys: pd.DataFrame, chain: Sequence[str]) -> None:
    """A label lies under one parent, unless labels recur as a rule, as sexes do in every state."""
    for depth, child in enumerate(chain[1:], 1):
        parent, pairs = chain[depth - 1], keys[list(chain[: depth + 1])].drop_duplicates()
        parents = pairs.groupby(child, sort=False)[parent].unique()
        shared = parents[parents.map(len) > 1]
        if not len(shared):
            continue
        if len(pairs) == len(pairs.drop(columns=child).drop_duplicates()):
            raise InputError(
                f"--hierarchy: {quoted(child)} does not nest in {quoted(parent)}, but the other "
                f"way round; write {child}/{parent}."
            )
        if 2 * len(shared) <= len(parents):
            raise InputError(
                f"--hierarchy: {quoted(child)} does not nest in {quoted(parent)}, as "
                f"{quoted(shared.index[0])} lies in {listed(shared.iloc[0])}; correct that, or "
                f"give {quoted(child)} a --hierarchy of its own."
            )


def _groups(keys: pd.DataFrame, used: list[str]) -> Ints:
    if not used:
        return np.zeros(len(keys), np.int64)
    return np.asarray(keys.groupby(used, sort=False).ngroup(), np.int64)
