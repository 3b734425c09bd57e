"""Where jobs run: on this machine's cores or on a cluster, through the same workers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from forecast_bench.errors import InputError
from forecast_bench.execution.inputs import OpenedFiles
from forecast_bench.execution.pool import Chunk, WorkerPool, WorkRequest
from forecast_bench.execution.worker import DEFAULT_TIMEOUT, Limits
from forecast_bench.pipeline.config import ModelConfig


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many threads should call `run` at once, for now."""

    def run(
        self,
        work: Callable[..., Any],
        config: ModelConfig,
        chunk: Chunk | None = None,
        used: dict[str, str] | None = None,
    ) -> Any:
        """The result of `work` on the chunk, in one of the model's workers; or a `Failure`.

        `used` receives the result's dependencies.
        """

    def close(self) -> None:
        """Ends the jobs that still run."""


class LocalExecutor:
    def __init__(self, jobs: int | None, limits: Limits) -> None:
        self._jobs, self._limits, self._pool = jobs, limits, WorkerPool(warm=True)

    @property
    def slots(self) -> int:
        return self._jobs or _cores()

    def run(
        self,
        work: Callable[..., Any],
        config: ModelConfig,
        chunk: Chunk | None = None,
        used: dict[str, str] | None = None,
    ) -> Any:
        def note(inputs: OpenedFiles) -> None:
            if used is not None:
                used.update(inputs.dependencies())

        request = WorkRequest.of(work, config, self._limits)
        return self._pool.run(request, *([chunk.load()] if chunk else []), note=note)

    def close(self) -> None:
        self._pool.close()


@dataclass(frozen=True)
class Execution:
    jobs: int | None = None  # all cores by default
    timeout: float | None = None
    memory: float | None = None
    scheduler: Any = None  # a Dask scheduler's address, or a `distributed.Client`
    device: str = "auto"

    def __post_init__(self) -> None:
        for name in ("jobs", "timeout", "memory"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"--{name} must be above 0, not {value}.")
        if self.device not in ("auto", "cpu"):
            raise InputError(f"--device must be auto or cpu, not '{self.device}'.")

    def start(self) -> Executor:
        limits = Limits(self.timeout or DEFAULT_TIMEOUT, self.memory)
        if self.scheduler is not None:
            from forecast_bench.execution.cluster import ClusterExecutor

            return ClusterExecutor(self.scheduler, limits)
        return LocalExecutor(self.jobs, limits)


@cache
def _cores() -> int:
    from joblib import cpu_count  # heeds a container's quota, which os.cpu_count does not

    return int(cpu_count())
