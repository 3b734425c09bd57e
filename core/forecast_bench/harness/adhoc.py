"""Models that no plugin offers."""

from typing import Any

from forecast_bench.harness.entrant import Entrant
from forecast_bench.records import ModelRecord


def adhoc_entrant(named: Any) -> Entrant | None:
    """None if `named` is a selector for a registered model."""
    if isinstance(named, str):
        return None
    if isinstance(named, ModelRecord):
        return Entrant.of(named, {})
    name = getattr(named, "__name__", type(named).__name__)
    return Entrant.of(ModelRecord(name, "", named), {})
