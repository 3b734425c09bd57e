"""The same jobs on a Dask cluster. Dask moves the data; our own workers run the models."""

from __future__ import annotations

import socket
import threading
import time
import uuid
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from forecast_bench.errors import InputError, notices
from forecast_bench.execution.pool import Chunk, Request, WorkerPool
from forecast_bench.execution.shipping.fingerprint import (
    FITTING_CODE,
    core_fingerprint,
    fingerprint,
)
from forecast_bench.execution.worker import Limits
from forecast_bench.panel import Panel
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.pipeline.failure import Failure
from forecast_bench.records import ModelRecord

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60
ATTEMPTS = 4
RETRY_SECONDS = 0.5  # for the news of a lost machine to reach the scheduler and this client

_pools: dict[str, WorkerPool] = {}  # on a Dask worker, by run


@dataclass(frozen=True)
class Expectation:
    """The code that a machine must have for its forecasts to count as ours."""

    core: str
    package: str
    record: ModelRecord | None  # None if the model's code travels with the job
    fingerprint: str

    def complaint(self) -> str | None:
        if self.core != core_fingerprint(*FITTING_CODE):
            return "has another version of forecast-bench"
        if self.record is None:
            return None
        module = self.record.implementation.partition(":")[0].partition(".")[0]
        if find_spec(module) is None:
            return f"lacks the package '{self.package or module}'"
        if self.record.missing:
            return f"lacks {', '.join(self.record.missing)}"
        if fingerprint(self.record) != self.fingerprint:
            return f"has another version of '{self.package or module}' or of what it requires"
        return None


def run_on_worker(run: str, expected: Expectation, request: Request, *panel: Panel) -> Any:
    from distributed import get_worker

    if complaint := expected.complaint():
        return Failure("died", f"worker {get_worker().name} on {socket.gethostname()} {complaint}")
    if run not in _pools:
        for pool in list(_pools.values()):
            pool.close_idle()  # a client that was killed never closed its own
    return _pools.setdefault(run, WorkerPool()).run(request, *panel)


def close_on_worker(run: str) -> None:
    _pools.setdefault(run, WorkerPool()).close()  # it stays, to turn away jobs that still queue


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
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        # Twice the threads, so that each has its next job at hand when one ends.
        self.slots = 2 * self._threads()

    def _threads(self) -> int:
        """Those of the cluster's workers, once it has any."""
        deadline = time.monotonic() + WORKER_WAIT_SECONDS
        if not (self._client.nthreads() or self._stopped.is_set()):
            notices.info("The cluster has no workers; waiting for one.")
        while not (threads := int(sum(self._client.nthreads().values()))):
            if self._stopped.wait(RETRY_SECONDS) or time.monotonic() > deadline:
                raise InputError("The cluster has no workers; start one with `dask worker`.")
        return threads

    def run(self, work: Callable[..., Any], config: ModelConfig, chunk: Chunk | None = None) -> Any:
        record = replace(config.record, parameters={})
        expected = Expectation(
            core_fingerprint(*FITTING_CODE),
            config.package,
            record if isinstance(record.implementation, str) else None,
            config.fingerprint,
        )
        request = Request.of(work, config, self._limits)
        failure = Failure("died", "the run was stopped")
        for attempt in range(ATTEMPTS):
            if self._stopped.wait(attempt * RETRY_SECONDS):
                break
            try:
                arguments = (self._run, expected, request, *([self._chunk(chunk)] if chunk else []))
                future = self._client.submit(run_on_worker, *arguments, pure=False)
                return future.result()
            except InputError:
                raise
            except (Exception, CancelledError) as error:
                # A lost machine takes its chunks with it; the next attempt sends them again.
                failure = replace(Failure.of(error), kind="died")
        return failure

    def _chunk(self, chunk: Chunk) -> Any:
        """The series on the cluster, sent once for all the jobs that need them."""
        name = chunk.name
        with self._lock:
            if name not in self._chunks or self._chunks[name].status != "finished":
                self._threads()
                [self._chunks[name]] = self._client.scatter(
                    [chunk.load()], hash=False, direct=False
                )
            return self._chunks[name]

    def close(self) -> None:
        self._stopped.set()
        with suppress(Exception):  # the cluster may be gone
            self._client.run(close_on_worker, self._run, on_error="ignore")
            self._client.cancel(list(self._chunks.values()))
        if self._own_client:
            self._client.close()
