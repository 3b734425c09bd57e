"""Splits a model's work on a task into jobs, each with the key that it is stored under."""

from __future__ import annotations

from dataclasses import dataclass, replace

from forecast_bench.arrays import Ints
from forecast_bench.evaluation.task import Task
from forecast_bench.execution.shipping.contents import key_of_records
from forecast_bench.model import Spec
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.records import UncertaintyRecord
from forecast_bench.store.cell import Part
from forecast_bench.store.keys import key_of


@dataclass(frozen=True, eq=False)
class Job:
    part: Part
    batch: str  # jobs of one batch are of no use once one of them has failed
    task: Task
    config: ModelConfig
    spec: Spec
    prober: UncertaintyRecord | None
    serves: str = ""  # for a validation job, the batch that it calibrates
    keep: bool = False  # it returns its fitted model too

    @property
    def origins(self) -> Ints:
        rows, windows = self.part.rows, self.part.windows
        return self.task.origins[rows.start : rows.stop, windows.start : windows.stop]


def plan_jobs(
    task: Task,
    config: ModelConfig,
    spec: Spec,
    prober: UncertaintyRecord | None = None,
    growth: float | None = None,
) -> list[Job]:
    """Chunks depend on the data alone, so the number of workers never changes a result."""
    if not (config.record.seeded or prober):
        spec = replace(spec, seed=0, device=spec.device if config.record.framework else "auto")
    records = [step.record for step in config.possible_steps()] + ([prober] if prober else [])
    batch = key_of(task.question_key, config.identity, spec, key_of_records(*records))
    whole = [range(len(task.panel))]
    chunks = task.chunks(config.record.chunk_size) if config.is_chunked else whole
    return [
        Job(Part(key_of(batch, rows, windows), rows, windows), batch, task, config, spec, prober)
        for windows in task.fits(growth)
        for rows in chunks
    ]
