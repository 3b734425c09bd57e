"""The same jobs on a Dask cluster. Dask moves the data; our own workers run the models."""

from __future__ import annotations

import math
import socket
import threading
import time
import uuid
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from forecast_bench.errors import InputError, notices
from forecast_bench.execution.inputs import OpenedFiles
from forecast_bench.execution.pool import Chunk, WorkerPool, WorkRequest
from forecast_bench.execution.shipping.own_modules import OwnModules, remove_mirrors
from forecast_bench.execution.shipping.serialized import SerializedModel
from forecast_bench.execution.worker import Limits
from forecast_bench.panel import Panel
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.failure import Failure
from forecast_bench.registry import DISTRIBUTION
from forecast_bench.store.dependencies import installations, libraries_of, package_key, state

CONNECT_SECONDS = 10
ATTEMPTS = 4
RETRY_SECONDS = 0.5  # for the news of a lost machine to reach the scheduler and this client
COUNT_SECONDS = 1.0  # between two counts of the cluster's threads
WAITING_JOBS = 16  # more than the cluster can run, which tells an adaptive one to grow
CORE = __name__.partition(".")[0]

_pools: dict[str, WorkerPool] = {}  # on a Dask worker, by run


@dataclass(frozen=True)
class RequiredCode:
    """The code that a machine must have for its forecasts to count as ours."""

    module: str  # top-level; empty if the model's code travels with the job
    package: str
    requires: tuple[str, ...]

    @classmethod
    def of(cls, config: ModelConfig) -> RequiredCode:
        code = config.record.implementation
        module = code.partition(":")[0].partition(".")[0] if isinstance(code, str) else ""
        return cls(module, config.package or module, config.record.requires)

    def versions(self) -> dict[str, object]:
        """By the name that the user knows it under; None for what this machine lacks."""
        found: dict[str, object] = {DISTRIBUTION: package_key(CORE)}
        if self.module:
            own = find_spec(self.module) and package_key(self.module)
            found[self.package] = own and (own, found.get(self.package))
        for module in self.requires:
            libraries = libraries_of(module, installations())
            found[module] = find_spec(module) and [state(f"library {one}") for one in libraries]
        return found


class RemoteResult(NamedTuple):
    result: Any
    dependencies: dict[str, str]
    missed: set[str]  # modules that the machine lacks


@cache
def _versions(_run: str, expected: RequiredCode) -> dict[str, object]:
    return expected.versions()


def run_on_worker(
    run: str,
    expected: RequiredCode,
    versions: dict[str, object],
    request: WorkRequest,
    own: OwnModules,
    *panel: Panel,
) -> RemoteResult:
    from distributed import get_worker

    for name, version in _versions(run, expected).items():
        if version != versions[name]:
            fault = "lacks the package" if version is None else "has another version of"
            cause = f"worker {get_worker().name} on {socket.gethostname()} {fault} '{name}'"
            return RemoteResult(Failure("died", cause), {}, set())
    if run not in _pools:
        for pool in list(_pools.values()):
            pool.close_idle()  # a client that was killed never closed its own
    mirror, answer = own.mirror(run), RemoteResult(None, {}, set())

    def note(inputs: OpenedFiles) -> None:
        found = inputs.dependencies().items()
        answer.dependencies.update({name.replace(mirror, "", 1): was for name, was in found})
        answer.missed.update(inputs.missed)

    request = replace(request, environment={**request.environment, **own.environment(mirror)})
    return answer._replace(
        result=_pools.setdefault(run, WorkerPool()).run(request, *panel, note=note)
    )


def close_on_worker(run: str) -> None:
    _pools.setdefault(run, WorkerPool()).close()  # it stays, to turn away jobs that still queue
    remove_mirrors(run)


def _connect(address: str) -> Any:
    from distributed import Client
    from distributed.comm import get_address_host_port

    try:
        get_address_host_port(address)  # a Client takes 20 s to give up on a malformed one
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        example = "tcp://host:8786"
        raise InputError(
            f"No Dask scheduler answers at '{address}'; give one as {example}."
        ) from None


class ClusterExecutor:
    def __init__(self, scheduler: Any, limits: Limits) -> None:
        if find_spec("distributed") is None:
            raise InputError("A cluster needs Dask; run: pip install 'forecast-bench[dask]'")
        self._own_client = isinstance(scheduler, str)
        self._client = _connect(scheduler) if self._own_client else scheduler
        self._limits, self._run = limits, uuid.uuid4().hex
        self._chunks: dict[Hashable, Any] = {}
        self._own: dict[str, OwnModules] = {}  # by model
        self._running: set[Any] = set()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._count, self._counted = 0, -math.inf

    @property
    def slots(self) -> int:
        """Twice the threads, so that each has its next job at hand when one ends."""
        if time.monotonic() - self._counted > COUNT_SECONDS:
            self._count, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return 2 * self._count + WAITING_JOBS

    def _wait_for_a_worker(self) -> None:
        if self._client.nthreads() or self._stopped.is_set():
            return
        call = self._client.submit(int, pure=False)  # an adaptive cluster starts one only for work
        notices.info("The cluster has no workers; waiting for one.")
        deadline = time.monotonic() + self._limits.timeout
        while not call.done():
            if self._stopped.wait(RETRY_SECONDS) or time.monotonic() > deadline:
                raise InputError("The cluster has no workers; start one with `dask worker`.")

    def run(
        self,
        work: Callable[..., Any],
        config: ModelConfig,
        chunk: Chunk | None = None,
        used: dict[str, str] | None = None,
    ) -> Any:
        expected, request = RequiredCode.of(config), WorkRequest.of(work, config, self._limits)
        code, name = config.record.implementation, config.fingerprint
        if name not in self._own:
            is_own = isinstance(code, SerializedModel)
            self._own[name] = OwnModules.of(code.sources) if is_own else OwnModules({}, ())
        while True:
            own = self._own[name]
            arguments = (self._run, expected, _versions(self._run, expected), request, own)
            answer = self._answer(arguments, chunk)
            if (more := own.with_wanted(answer.dependencies, answer.missed)) is own:
                break
            self._own[name] = more  # it imports them inside a function, or by path
        if used is not None:  # a rerun can check only this machine's libraries and path
            for one, was in answer.dependencies.items():
                used[one] = state(one) if one.startswith(("library ", "module ")) else was
        return answer.result

    def _answer(self, arguments: tuple[Any, ...], chunk: Chunk | None) -> RemoteResult:
        failure = Failure("died", "the run was stopped")
        for attempt in range(ATTEMPTS):
            if self._stopped.wait(attempt * RETRY_SECONDS):
                break
            try:
                return self._submitted(*arguments, *self._chunk(chunk))
            except InputError:
                raise
            except (Exception, CancelledError) as error:
                # A lost machine takes its chunks with it; the next attempt sends them again.
                failure = replace(Failure.of(error), kind="died")
        return RemoteResult(failure, {}, set())

    def _submitted(self, *arguments: Any) -> RemoteResult:
        self._running.add(future := self._client.submit(run_on_worker, *arguments, pure=False))
        try:
            if self._stopped.is_set():
                future.cancel()
            answer: RemoteResult = future.result()
        finally:
            self._running.discard(future)
        return answer

    def _chunk(self, chunk: Chunk | None) -> list[Any]:
        """The series on the cluster, sent once for all the jobs that need them."""
        with self._lock:
            if chunk and (sent := self._chunks.get(chunk.name)) and sent.status == "finished":
                return [sent]
            self._wait_for_a_worker()
            if chunk is None or self._stopped.is_set():
                return []
            [sent] = self._client.scatter([chunk.load()], hash=False, direct=False)
            self._chunks[chunk.name] = sent
            return [sent]

    def close(self) -> None:
        self._stopped.set()
        with suppress(Exception):  # the cluster may be gone
            self._client.run(close_on_worker, self._run, on_error="ignore")
            self._client.cancel([*self._chunks.values(), *self._running])
        if self._own_client:
            self._client.close()
