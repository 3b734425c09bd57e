"""Splits a model's work on a task into jobs, each with the key that it is stored under."""

from __future__ import annotations

from dataclasses import dataclass, replace

from forecast_bench.evaluation.task import Task
from forecast_bench.execution.shipping.fingerprint import core_fingerprint, fingerprint
from forecast_bench.model import Spec
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.fitting import Fitting
from forecast_bench.records import Record, UncertaintyRecord
from forecast_bench.store.keys import key_of

FITTING_CODE = (
    *("adapter.py", "model.py", "naive.py", "panel.py"),
    *("pipeline/fitting.py", "pipeline/rolling.py", "pipeline/tuning.py"),
)


@dataclass(frozen=True)
class Part:
    """Which of a task's forecasts a store entry holds."""

    key: str
    rows: range
    windows: range


@dataclass(frozen=True, eq=False)
class Job:
    part: Part
    batch: str  # jobs of one batch are of no use once one of them has failed
    task: Task
    config: ModelConfig
    spec: Spec
    prober: UncertaintyRecord | None
    serves: str = ""  # for a backtest's job, the batch that it calibrates

    def fitting(self) -> Fitting:
        rows, windows = self.part.rows, self.part.windows
        origins = self.task.origins[rows.start : rows.stop, windows.start : windows.stop]
        is_part = origins.shape != self.task.origins.shape
        return Fitting(self.config, origins, self.spec, self.prober, is_part)


def key_of_record(record: Record | None) -> str:
    return key_of(fingerprint(record), sorted(record.parameters.items())) if record else ""


def plan_backtest(scored: Job) -> list[Job]:
    """The jobs at the origins before those of `scored`; none if the history is too short."""
    jobs = plan_jobs(scored.task.earlier, scored.config, scored.spec)
    return [replace(job, serves=scored.batch) for job in jobs]


def plan_jobs(
    task: Task, config: ModelConfig, spec: Spec, prober: UncertaintyRecord | None = None
) -> list[Job]:
    """Chunks depend on the data alone, so the number of workers never changes a result."""
    if not (config.record.seeded or prober):
        spec = replace(spec, seed=0, device=spec.device if config.record.framework else "auto")
    code = core_fingerprint(*FITTING_CODE)
    batch = key_of(code, task.question_key, config.key, spec, key_of_record(prober))
    whole = [range(len(task.panel))]
    chunks = task.chunks(config.record.chunk_size) if config.is_chunked else whole
    return [
        Job(Part(key_of(batch, rows, windows), rows, windows), batch, task, config, spec, prober)
        for windows in task.fits()
        for rows in chunks
    ]
