"""Workers kept warm between jobs and between runs, each serving one group of models."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cloudpickle

from forecast_bench.execution.inputs import OpenedFiles, texts_in
from forecast_bench.execution.worker import GIGABYTE, Limits, Worker
from forecast_bench.panel import Panel
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.failure import Failure
from forecast_bench.pipeline.fit import Fitting
from forecast_bench.registry import DISTRIBUTION, Registry
from forecast_bench.store.dependencies import installations

RECYCLE_ABOVE = 2 * GIGABYTE  # frameworks grow with every model that they build
IDLE_SECONDS = 120.0  # after its last run, a worker waits this long for another
SPARE_WORKERS = 3  # kept for other groups, on top of as many as were ever busy at once


class Chunk(NamedTuple):
    """Some series, which a cluster is sent once for all the work that names them."""

    name: Hashable
    load: Callable[[], Panel]


@dataclass(frozen=True)
class WorkRequest:
    """Work in a form that can travel without importing any of it."""

    packed_work: bytes
    group: str
    environment: Mapping[str, str]
    limits: Limits
    framework: str | None = None
    texts: tuple[str, ...] = ()  # the model's strings, as some may name files

    @classmethod
    def of(cls, work: Callable[..., Any], config: ModelConfig, limits: Limits) -> WorkRequest:
        """`work.prepare()`, if there is one, runs first and outside the time limit."""
        record, group = config.record, config.process_group
        held = getattr(record.implementation, "texts", ())
        texts = (*texts_in([config.parameters, config.grid]), *held)
        packed = cloudpickle.dumps(work)
        return cls(packed, group, dict(record.environment), limits, record.framework, texts)


def _surroundings() -> object:
    """What a worker takes over from this process when it starts."""
    here = os.stat(os.curdir)  # noqa: PTH116
    folder = (os.path.realpath(os.curdir), here.st_ino)
    return folder, list(sys.path), dict(os.environ), installations()


@dataclass(eq=False)
class _PooledWorker:
    worker: Worker
    group: str
    environment: Mapping[str, str]
    framework: str | None = None
    surroundings: object = field(default_factory=_surroundings)
    idle_since: float | None = None  # None while it serves the run that last checked it

    def serves(self, request: WorkRequest) -> bool:
        return (self.group, self.environment) == (request.group, request.environment)

    def is_good(self) -> bool:
        return self.worker.alive and (self.idle_since is None or self.worker.inputs.are_unchanged())


class _Warm:
    """The workers of this process that no run is using."""

    def __init__(self) -> None:
        self._members: list[_PooledWorker] = []
        self._changed = threading.Condition()
        self._reaper: threading.Thread | None = None

    def take(self) -> list[_PooledWorker]:
        with self._changed:
            taken, self._members = self._members, []
        return taken

    def keep(self, members: Iterable[_PooledWorker]) -> None:
        with self._changed:
            for member in members:
                member.idle_since = member.idle_since or time.monotonic()
                self._members.append(member)
            if self._members and not self._reaper:
                self._reaper = threading.Thread(target=self._reap, daemon=True)
                self._reaper.start()

    def _reap(self) -> None:
        with self._changed:
            while self._members:
                oldest = min(self._members, key=lambda member: member.idle_since or 0)
                if (left := (oldest.idle_since or 0) + IDLE_SECONDS - time.monotonic()) > 0:
                    self._changed.wait(left)
                else:
                    self._members.remove(oldest)
                    oldest.worker.close()
            self._reaper = None


_warm = _Warm()
_started: weakref.WeakSet[Worker] = weakref.WeakSet()
_inherited: list[Worker] = []


@atexit.register
def end_warm_workers() -> None:
    for member in _warm.take():
        member.worker.close()


def _after_fork() -> None:
    global _warm
    _warm = _Warm()
    _inherited.extend(_started)  # collecting one would wait for a lock that no thread here holds
    for worker in _inherited:
        worker.disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


def _start(
    group: str,
    environment: Mapping[str, str],
    framework: str | None = None,
    imports: Iterable[str] = (),
) -> _PooledWorker:
    _started.add(worker := Worker(environment, imports))
    return _PooledWorker(worker, group, environment, framework)


def start_early(registry: Registry, selector: str) -> None:
    """Starts a worker on the imports for a built-in model, while this process reads the data."""
    models = registry.models
    ours = [one for name, one in models.items() if models.owners[name].package == DISTRIBUTION]
    light = {one.name: one for one in ours if not (one.framework or one.requires)}
    if not (model := light.get(selector.partition("(")[0].strip())):
        return
    # An ensemble's members depend on the data. Each plugin's first local model loads the kernels.
    local = {
        models.owners[name].name: one
        for name, one in reversed(light.items())
        if one.scope == "local"
    }.values()
    steps = [step for step in registry.steps.values() if step.default and not model.baseline]
    records = [*steps, *(local if model.scope == "ensemble" else [model])]
    codes = [one.implementation for one in records if isinstance(one.implementation, str)]
    group = model.implementation.partition(".")[0]
    imports = [Fitting.__module__, *(code.partition(":")[0] for code in codes)]
    _warm.keep([_start(group, {}, imports=imports)])


class WorkerPool:
    """With `warm`, it takes over the workers of earlier runs, and leaves its own for later ones."""

    def __init__(self, *, warm: bool = False) -> None:
        self._lock = threading.Lock()
        self._idle: list[_PooledWorker] = []  # the longest idle first
        self._busy: set[_PooledWorker] = set()
        self._most_busy, self._is_warm, self._closed = 0, warm, False
        now = _surroundings()
        for member in _warm.take() if warm else ():
            if member.surroundings == now:
                self._idle.append(member)
            else:
                member.worker.close()

    def run(
        self,
        request: WorkRequest,
        *arguments: Any,
        note: Callable[[OpenedFiles], object] | None = None,
    ) -> Any:
        """The work's result, or a `Failure`. May be called from many threads.

        `note` is shown all that the worker has read, before another job can add to it.
        """
        with self._lock:
            if self._closed:
                return Failure("died", "the run was stopped")
            self._busy.add(member := self._take(request))
            self._most_busy = max(self._most_busy, len(self._busy))
        worker, reusable = member.worker, False
        try:
            result = worker.run(request.packed_work, arguments, request.limits, request.texts)
            if note:
                note(worker.inputs)
            worn = min(RECYCLE_ABOVE, request.limits.memory_bytes / 2)
            reusable = worker.alive and worker.memory_bytes(with_children=False) < worn
        finally:
            with self._lock:
                self._busy.discard(member)
                if reusable := reusable and not self._closed:
                    self._idle.append(member)
            if not reusable:
                worker.close()
        return result

    def _take(self, request: WorkRequest) -> _PooledWorker:
        for member in [one for one in reversed(self._idle) if one.serves(request)]:
            self._idle.remove(member)
            if member.is_good():
                member.idle_since = None
                return member
            member.worker.close()
        # An idle framework holds gigabytes, and perhaps the GPU.
        ended = [one for one in self._idle if one.framework and request.framework][:1]
        if not ended and len(self._idle) + len(self._busy) >= self._most_busy + SPARE_WORKERS:
            ended = self._idle[:1]
        for member in ended:
            self._idle.remove(member)
            member.worker.close()
        return _start(request.group, request.environment, request.framework)

    def close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        if self._is_warm:
            _warm.keep(idle)
        else:
            for member in idle:
                member.worker.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            busy = list(self._busy)
        for member in busy:
            member.worker.close()
        self.close_idle()
