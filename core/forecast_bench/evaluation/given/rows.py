"""Which files are one row of the board: a forecaster's months together, rivals apart."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import PurePath

import numpy as np
import pandas as pd

from forecast_bench.errors import InputError
from forecast_bench.evaluation.given.matching import Matched
from forecast_bench.reading.vocabulary import MONTHS, PERIODS_A_YEAR, plain
from forecast_bench.wording import quoted

UNNAMED = "forecast"


@dataclass(frozen=True, eq=False)
class Piece:
    matched: Matched
    path: str  # empty for a frame
    label: str | None  # the user's, for the file
    is_alone: bool  # the file holds no other forecaster

    @property
    def stem(self) -> str:
        return PurePath(self.path.removesuffix(".gz")).stem if self.path not in ("", "-") else ""

    @property
    def labels(self) -> list[str]:
        """From the most general, which next month's file may share, to the most particular."""
        name = self.matched.rows.name
        if self.label:
            return [self.label if self.is_alone or not name else f"{self.label} {name}"]
        places = [_undated(self.stem), self.stem, self.path]
        if name:
            return [name, *(f"{name} ({place or UNNAMED})" for place in places)]
        return [place or UNNAMED for place in places]


def _undated(stem: str) -> str:
    words = re.findall(r"[^\W\d_]+", stem)
    return "_".join(w for w in words if plain(w) not in MONTHS and plain(w) not in PERIODS_A_YEAR)


def board_rows(pieces: Sequence[Piece]) -> dict[str, list[Matched]]:
    rows = _grouped(pieces, 0)
    # Next month's file may have another name or model, and is no rival if no origin is shared.
    for is_named in (True, False):
        alike = {
            label: group
            for label, group in rows.items()
            if not group[0].label and bool(group[0].matched.rows.name) == is_named
        }
        origins = [_origins(group) for group in alike.values()]
        if len(alike) > 1 and not any(
            len(np.intersect1d(*two)) for two in combinations(origins, 2)
        ):
            rows = {label: group for label, group in rows.items() if label not in alike}
            rows[" + ".join(alike)] = [piece for group in alike.values() for piece in group]
    return {label: [piece.matched for piece in group] for label, group in rows.items()}


def _grouped(pieces: Sequence[Piece], depth: int) -> dict[str, list[Piece]]:
    rows = {}
    for label, group in _by(pieces, lambda piece: piece.labels[depth]).items():
        if not any(map(_clash, _by(group, lambda piece: str(piece.matched.rows.seed)).values())):
            lone = len(group) == 1 and not (group[0].label or group[0].matched.rows.name)
            rows[(lone and not depth and group[0].stem) or label] = group
        elif all(depth + 1 < len(piece.labels) for piece in group):
            rows |= _grouped(group, depth + 1)
        else:
            raise InputError(
                f"Two forecasts named {quoted(label)} share an origin; give each a name of its "
                "own, as NAME=FILE or in a dict."
            )
    return rows


def _by(pieces: Iterable[Piece], key: Callable[[Piece], str]) -> dict[str, list[Piece]]:
    groups: dict[str, list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(key(piece), []).append(piece)
    return groups


def _clash(pieces: Sequence[Piece]) -> bool:
    points = (
        np.column_stack([p.matched.series, p.matched.origins, p.matched.ticks]) for p in pieces
    )
    return len(pieces) > 1 and bool(pd.DataFrame(np.vstack(list(points))).duplicated().any())


def _origins(pieces: Sequence[Piece]) -> np.ndarray:
    return np.unique(np.concatenate([piece.matched.origins for piece in pieces]))
