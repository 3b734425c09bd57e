"""Runs each job once, stores it at once, and finishes each cell as soon as its jobs are in."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread

from forecast_bench.evaluation.job_runner import JobRunner
from forecast_bench.evaluation.jobs import Job
from forecast_bench.evaluation.plan import Plan
from forecast_bench.execution.executors import Execution, Executor
from forecast_bench.pipeline.failure import Failure
from forecast_bench.registry import DISTRIBUTION
from forecast_bench.store.cell import Cell
from forecast_bench.store.store import Store

SMALL_TASK = 2_000  # observations; below this, imports cost more than fits
MOST_THREADS = 10_000  # each waits for one job, and starts only when it is needed
TICK_SECONDS = 1.0


class Watcher:
    """Told how a run goes, on the calling thread. This one ignores it all."""

    def jobs_added(self, jobs: Sequence[Job]) -> None: ...

    def job_ended(self, job: Job) -> None: ...

    def still_running(self) -> None:
        """Called every second or so in which no job has ended."""


@dataclass(eq=False)
class _Waiting:
    plan: Plan
    keys: set[str]  # of its jobs that have not ended


class Engine:
    def __init__(self, store: Store, execution: Execution, watcher: Watcher) -> None:
        self._store, self._execution, self._watcher = store, execution, watcher
        self._failures: dict[str, Failure] = {}  # by batch
        self._settled: set[str] = set()
        self._waiting: defaultdict[str, list[_Waiting]] = defaultdict(list)  # by job key
        self._unsent: list[Job] = []
        self._bundles: deque[list[Job]] = deque()  # for which there is no thread yet
        self._is_one_cell = False
        self._takers = 0  # threads that take them
        self._lock = Lock()
        self._ended: SimpleQueue[Job | BaseException] = SimpleQueue()
        self._cleanup = ExitStack()

    def run(self, plans: Sequence[Plan]) -> Generator[Cell]:
        """Cells in the order that they finish. Close the iterator to stop the workers."""
        self._is_one_cell = len(plans) == 1
        with self._cleanup:
            self._cleanup.callback(self._store.delete_marked)
            for plan in plans:
                yield from self._follow(plan, plan)
            while self._waiting:
                self._send()
                try:
                    job = self._ended.get(timeout=TICK_SECONDS)
                except Empty:
                    self._watcher.still_running()
                    continue
                if isinstance(job, BaseException):
                    raise job
                self._settled.add(job.part.key)
                self._watcher.job_ended(job)
                for waiting in self._waiting.pop(job.part.key):
                    waiting.keys.remove(job.part.key)
                    if not waiting.keys:
                        yield from self._follow(waiting.plan, waiting.plan.finish(self._failures))

    def _follow(self, plan: Plan, outcome: Cell | Plan) -> Iterator[Cell]:
        """As far as it goes without waiting for a job."""
        while isinstance(outcome, Plan) and isinstance(outcome := outcome.start(), Plan):
            waiting = _Waiting(outcome, set())
            for job in outcome.jobs:
                if job.part.key not in waiting.keys and self._is_outstanding(job):
                    waiting.keys.add(job.part.key)
                    self._waiting[job.part.key].append(waiting)
            if waiting.keys:
                return
            outcome = outcome.finish(self._failures)
        self._store.write_cell(plan.task.key, outcome)
        yield outcome

    def _is_outstanding(self, job: Job) -> bool:
        key = job.part.key
        if key in self._waiting:
            return True
        if key in self._settled or self._store.find_job(key):
            self._settled.add(key)
            return False
        self._unsent.append(job)
        return True

    @cached_property
    def _executor(self) -> Executor:
        return self._execution.start()

    @cached_property
    def _runner(self) -> JobRunner:
        return JobRunner(self._executor)

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        threads = ThreadPoolExecutor(MOST_THREADS)
        self._cleanup.callback(threads.shutdown)
        self._cleanup.callback(_close, self._runner.executor)
        self._cleanup.callback(self._bundles.clear)
        return threads

    def _send(self) -> None:
        """The slots are counted each time, as machines may join a cluster."""
        if jobs := _in_running_order(self._unsent):
            self._unsent = []
            self._watcher.jobs_added(jobs)
            is_quick = self._is_one_cell and all(map(_is_quick, jobs))
            self._bundles += [jobs] if is_quick else _bundled(jobs, self._executor.slots)
        threads = self._threads
        # Counting the cores takes an import, which a quick call can do without.
        slots = self._executor.slots if self._takers + len(self._bundles) > 1 else 1
        with self._lock:
            for _ in range(min(slots - self._takers, len(self._bundles))):
                self._takers += 1
                threads.submit(self._take_bundles)

    def _take_bundles(self) -> None:
        while True:
            with self._lock:
                try:
                    bundle = self._bundles.popleft()
                except IndexError:
                    self._takers -= 1
                    return
            for job in bundle:
                try:
                    self._work(job)
                    self._ended.put(job)
                except BaseException as error:  # such as a full disk; it ends the run
                    self._ended.put(error)

    def _work(self, job: Job) -> None:
        if job.serves in self._failures:
            self._failures.setdefault(job.batch, self._failures[job.serves])
        if job.batch in self._failures or self._store.adopt_job(job.part.key):
            return
        used: dict[str, str] = {}
        result = self._runner.run(job, used if self._store.is_lasting else None)
        self._store.write_job(job.part.key, result, used)
        if isinstance(result, Failure):
            self._failures.setdefault(job.batch, result)


def _close(executor: Executor) -> None:
    """On a thread of its own, where a second Ctrl-C cannot leave half of the workers running."""
    closed = Event()  # an interrupted `join` would let the interpreter exit before the thread

    def close() -> None:
        try:
            executor.close()
        finally:
            closed.set()

    Thread(target=close).start()
    closed.wait()


def _is_small(job: Job) -> bool:
    is_light = job.config.record.framework is None and not job.config.grid
    return is_light and job.task.refit is None and len(job.task.panel.values) < SMALL_TASK


def _is_quick(job: Job) -> bool:
    """So quick that a second worker's imports would take longer than the whole cell."""
    return _is_small(job) and job.config.package == DISTRIBUTION and not job.config.record.requires


def _bundled(jobs: list[Job], slots: int) -> list[list[Job]]:
    """One plugin's fits on a small task go to one worker, so that only one imports its library."""
    bundles: dict[object, list[Job]] = {}
    for job in jobs:
        code = job.config.record.implementation
        plugin = code.rpartition(".")[0] if isinstance(code, str) else job.config.fingerprint
        bundles.setdefault((job.task.name, plugin) if _is_small(job) else job, []).append(job)
    return list(bundles.values()) if len(bundles) > slots else [[job] for job in jobs]


def _in_running_order(jobs: list[Job]) -> list[Job]:
    """Frameworks last, so that the first rows come quickly, and each together, to load it once.

    A model's largest tasks go first, which leaves small jobs to fill the cores at the end.
    """
    groups = {group: at for at, group in enumerate({j.config.process_group: 0 for j in jobs})}
    models = {label: at for at, label in enumerate({j.config.label: 0 for j in jobs})}
    return sorted(
        jobs,
        key=lambda job: (
            job.config.record.framework is not None,
            groups[job.config.process_group],
            models[job.config.label],
            -len(job.task.panel.values),
        ),
    )
