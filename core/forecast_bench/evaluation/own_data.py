"""The user's own data, as far as the verdict needs them to spell out the next command."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from forecast_bench.reading.options import ReadOptions


@dataclass(frozen=True)
class OwnData:
    dataset: str
    paths: tuple[str, ...] | None = None  # empty for a frame; None if they are no longer known
    keywords: Mapping[str, Any] = field(default_factory=dict)  # of `forecast`, as they were given
    typed: Mapping[str, str] = field(default_factory=dict)  # as `Selection.typed`

    @classmethod
    def of(
        cls, dataset: str, data: Any, options: ReadOptions, typed: Mapping[str, str], **more: Any
    ) -> OwnData:
        sources = data if isinstance(data, list | tuple) else [data]
        paths = tuple(os.fspath(one) for one in sources if isinstance(one, str | os.PathLike))
        return cls(dataset, paths, vars(options) | more, typed)
