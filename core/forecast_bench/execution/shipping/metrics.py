"""Metrics that no plugin offers: in a file, or an object of a script or notebook."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from forecast_bench.arrays import Floats
from forecast_bench.errors import InputError
from forecast_bench.execution.shipping.contents import Contents
from forecast_bench.execution.shipping.model_file import ModelFile, split_file
from forecast_bench.execution.shipping.serialized import SerializedModel, forget_file
from forecast_bench.execution.tracing import file_of
from forecast_bench.metric import Metric, Outcome
from forecast_bench.records import MetricRecord
from forecast_bench.selector import Selector
from forecast_bench.store.dependencies import content
from forecast_bench.store.keys import key_of


@dataclass(frozen=True, kw_only=True)
class OwnMetricRecord(MetricRecord):
    """Its parameters hold a hash of the user's code, so that an edit renews the scores."""

    metric: Metric = field(repr=False)

    def load(self) -> Metric:
        return self.metric


def adhoc_metric(named: Any) -> MetricRecord | None:
    """None if `named` is the name of a registered metric."""
    if isinstance(named, Mapping):
        [(label, metric)] = named.items()
        record = adhoc_metric(metric)
        if record is None:
            raise InputError(f"'{metric}' has a name already; give it without a label.")
        return replace(record, name=str(label))
    parameters: Mapping[str, Any] = {}
    if not isinstance(named, str):
        inner = named.loss if isinstance(named, Metric) else named
        name = getattr(getattr(inner, "func", inner), "__name__", "metric").strip("<>")
        found, key = named, Contents(named).key
    elif parts := split_file(named):
        selector = Selector.parse(parts[1])
        file = ModelFile.of(parts[0], selector.name, "metric")
        serialized, parameters = file.record().implementation, selector.parameters
        name = str(Selector(file.label, parameters))
        contents = map(content, sorted(serialized.sources))
        found, key = _opened(serialized), key_of(name, *contents)
    else:
        return None
    metric = _as_metric(found, parameters, name)
    return OwnMetricRecord(name, "", "builtins:None", parameters={"code": key}, metric=metric)


def _opened(serialized: SerializedModel) -> Any:
    """From the files as they are, even if this process has imported older ones."""
    forget_file()
    older = [name for name, one in sys.modules.copy().items() if file_of(one) in serialized.sources]
    hidden = {name: sys.modules.pop(name) for name in older if name != "__main__"}
    try:
        return serialized.open()
    finally:
        sys.modules.update(hidden)


def _as_metric(found: Any, parameters: Mapping[str, Any], name: str) -> Metric:
    if isinstance(found, Metric) and not parameters:
        return found
    try:
        inspect.signature(found).bind(None, None, **parameters)
    except TypeError as error:
        raise InputError(
            f"The metric '{name}' must be an fb.Metric, or a function of (actual, forecast) that "
            f"takes its parameters: {error}."
        ) from None
    return Metric(partial(_losses, partial(found, **parameters)))


def _losses(function: Callable[[Floats, Floats], Any], outcome: Outcome) -> Floats:
    """The function sees one series and window at a time, and gives one figure or one a step."""
    losses = np.full(outcome.actual.shape, np.nan)
    present = ~np.isnan(outcome.actual)
    for place in zip(*np.nonzero(present.any(axis=2)), strict=True):
        steps = present[place]
        loss = function(outcome.actual[place][steps], outcome.mean[place][steps])
        if loss is None:
            raise TypeError("it returned None, not a loss")
        losses[place][steps] = loss
    return losses
