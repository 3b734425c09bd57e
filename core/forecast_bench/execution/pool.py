"""Workers kept warm between jobs, each serving one framework."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import cloudpickle

from forecast_bench.execution.worker import GIGABYTE, Limits, Worker
from forecast_bench.panel import Panel
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.failure import Failure

RECYCLE_ABOVE = 2 * GIGABYTE  # frameworks grow with every model that they build


class Chunk(NamedTuple):
    """Some series, which a cluster is sent once for all the work that names them."""

    name: Hashable
    load: Callable[[], Panel]


@dataclass(frozen=True)
class Request:
    """Work in a form that can travel without importing any of it."""

    packed_work: bytes
    group: str
    environment: Mapping[str, str]
    limits: Limits

    @classmethod
    def of(cls, work: Callable[..., Any], config: ModelConfig, limits: Limits) -> Request:
        """`work.prepare()`, if there is one, runs first and outside the time limit."""
        environment = dict(config.record.environment)
        group = f"{config.process_group} {sorted(environment.items())}"
        return cls(cloudpickle.dumps(work), group, environment, limits)


class WorkerPool:
    """Holds no more workers than were ever busy at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[tuple[str, Worker]] = []
        self._busy: set[Worker] = set()
        self._closed = False

    def run(self, request: Request, *arguments: Any) -> Any:
        """The work's result, or a `Failure`. May be called from many threads."""
        with self._lock:
            if self._closed:
                return Failure("died", "the run was stopped")
            worker = self._take(request)
            self._busy.add(worker)
        result = worker.run(request.packed_work, arguments, request.limits)
        worn = min(RECYCLE_ABOVE, request.limits.memory_bytes / 2)
        reusable = worker.alive and worker.memory_bytes(with_children=False) < worn
        with self._lock:
            self._busy.discard(worker)
            if reusable and not self._closed:
                self._idle.append((request.group, worker))
                return result
        worker.close()
        return result

    def _take(self, request: Request) -> Worker:
        if self._idle:
            self._idle.sort(key=lambda idle: idle[0] == request.group)
            group, worker = self._idle.pop()
            if group == request.group and worker.alive:
                return worker
            worker.close()
        return Worker(request.environment)

    def close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for _, worker in idle:
            worker.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            busy = list(self._busy)
        for worker in busy:
            worker.close()
        self.close_idle()
