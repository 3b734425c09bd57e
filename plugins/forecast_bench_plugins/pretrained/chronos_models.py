"""Chronos-3, Chronos-2 and Chronos-Bolt, zero-shot."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import torch
from chronos import BaseChronosPipeline
from scipy.interpolate import make_interp_spline
from scipy.special import ndtri

from forecast_bench import FitInfo, Floats, Forecast, Future, InputError, Panel, Spec
from forecast_bench_plugins.shared.devices import torch_device

_VALUES_A_BATCH = 32_768  # attention's memory grows with the values that it sees at once
_MOST_SERIES_A_BATCH = 256
_SHORTEST_DAY = np.timedelta64(23, "h")  # when the clocks go forward


@dataclass(frozen=True, kw_only=True)
class _Chronos:
    PIPELINE: ClassVar[str]

    model: str  # a name on Hugging Face, or a folder
    context: int | None = None  # the most values that it reads; the model's own limit by default

    def __post_init__(self) -> None:
        if self.context is not None and not (isinstance(self.context, int) and self.context > 0):
            raise InputError(f"context must be a whole number above 0, not {self.context!r}.")

    def fit(self, history: Panel, spec: Spec) -> _ZeroShot:
        device = torch_device(spec.device)
        pipeline = _load(str(self.model), device)
        if (found := type(pipeline).__name__) != self.PIPELINE:
            raise InputError(f"'{self.model}' holds a {found}; this model needs a {self.PIPELINE}.")
        longest = pipeline.model_context_length
        return _ZeroShot(self, device, min(self.context or longest, longest), spec)

    def quantiles(self, pipeline: Any, batch: list[_Context], horizon: int) -> torch.Tensor:
        """[series, trained level, horizon]"""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Chronos2(_Chronos):
    PIPELINE = "Chronos2Pipeline"

    model: str = "amazon/chronos-2"

    def quantiles(self, pipeline: Any, batch: list[_Context], horizon: int) -> torch.Tensor:
        return torch.cat(pipeline.predict([one.inputs for one in batch], horizon))


@dataclass(frozen=True, kw_only=True)
class Chronos3(_Chronos):
    PIPELINE = "Chronos3Pipeline"

    model: str = "amazon/chronos-3-small"  # the largest that its makers advise for a CPU

    def quantiles(self, pipeline: Any, batch: list[_Context], horizon: int) -> torch.Tensor:
        found = pipeline.predict(
            [one.inputs for one in batch],
            horizon,
            cross_learning=False,  # or a forecast would depend on how series are batched
            trend_differencing=batch[0].daily_or_coarser,  # as the library's `predict_df` does
        )
        return torch.cat(found)


@dataclass(frozen=True, kw_only=True)
class ChronosBolt(_Chronos):
    PIPELINE = "ChronosBoltPipeline"

    model: str = "amazon/chronos-bolt-base"

    def quantiles(self, pipeline: Any, batch: list[_Context], horizon: int) -> torch.Tensor:
        inputs = [torch.tensor(one.target, dtype=torch.float32) for one in batch]
        quantiles: torch.Tensor = pipeline.predict(inputs, prediction_length=horizon)
        return quantiles


@lru_cache(maxsize=1)
def _load(model: str, device: str) -> Any:
    try:
        return BaseChronosPipeline.from_pretrained(model, device_map=device)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load '{model}' ({str(error).splitlines()[0].rstrip('.')}); give model= a "
            "name on Hugging Face, or a folder that holds a downloaded copy."
        ) from error


@dataclass(frozen=True, eq=False)
class _Context:
    """What the network reads of one series."""

    target: Floats
    past: dict[str, Floats]
    coming: dict[str, Floats]
    daily_or_coarser: bool

    @property
    def inputs(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "past_covariates": self.past,
            "future_covariates": self.coming,
        }

    @classmethod
    def of(cls, history: Panel, future: Future, index: int, longest: int) -> _Context:
        span = history.span(index)
        recent = slice(max(span.start, span.stop - longest), span.stop)
        past = {
            name: column.copy()
            for covariates in (history.past, history.known)
            for name, column in zip(covariates.names, covariates.values[recent].T, strict=True)
        }
        coming = dict(zip(future.known.names, future.known.values[index].T.copy(), strict=True))
        steps = np.diff(history.clock[:3])  # the first may span a night
        coarse = steps.dtype.kind == "m" and bool((steps >= _SHORTEST_DAY).all())
        return cls(history.values[recent].copy(), past, coming, coarse)


@dataclass(frozen=True, eq=False)
class _ZeroShot:
    model: _Chronos
    device: str
    context: int
    spec: Spec

    def predict(self, history: Panel, future: Future) -> Forecast:
        pipeline, horizon = _load(str(self.model.model), self.device), self.spec.horizon
        trained = np.empty((len(history), len(pipeline.quantiles), horizon))
        for rows in self._batches(history):
            batch = [_Context.of(history, future, row, self.context) for row in rows]
            trained[rows] = self.model.quantiles(pipeline, batch, horizon).numpy()
        fallback = np.asarray(~np.isfinite(trained).all(axis=(1, 2)))
        ordered = np.sort(np.nan_to_num(trained.swapaxes(1, 2)))
        # Straight lines on the normal scale. The library holds Bolt's outer levels at 0.1 and 0.9,
        # which would make its 95% band an 80% one.
        line = make_interp_spline(ndtri(pipeline.quantiles), ordered, k=1, axis=-1)
        return Forecast(line(0.0), line(ndtri(self.spec.levels)), fallback)

    def _batches(self, history: Panel) -> list[list[int]]:
        """Longest first, since a batch is padded to its longest series."""
        channels = 1 + len(history.past) + len(history.known)
        waiting, batches = np.argsort(-history.lengths, kind="stable"), []
        while len(waiting):
            values = channels * min(int(history.lengths[waiting[0]]), self.context)
            size = min(max(_VALUES_A_BATCH // values, 1), _MOST_SERIES_A_BATCH)
            batches.append(waiting[:size].tolist())
            waiting = waiting[size:]
        return batches

    def describe(self) -> FitInfo:
        return FitInfo(details={"model": str(self.model.model), "context": self.context})
