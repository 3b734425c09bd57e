"""A fresh interpreter that runs other people's code, and can be killed on its own."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from forecast_bench.errors import notices
from forecast_bench.execution.inputs import OpenedFiles
from forecast_bench.execution.tracing import Trace
from forecast_bench.pipeline.failure import Failure

DEFAULT_TIMEOUT = 3600.0
IMPORT_ALLOWANCE = 300.0  # seconds for imports and compilation, on top of the time limit
LOG_BYTES = 200_000
POLL_SECONDS = 0.1
SUSPENDED_SECONDS = 5.0  # between two polls
GIGABYTE = 2**30
# One thread each: the workers fill the cores, and sums come out the same however many there are.
ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
} | {"VECLIB_MAXIMUM_THREADS": "1", "PYTHONHASHSEED": "0"}


@dataclass(frozen=True)
class Limits:
    timeout: float = DEFAULT_TIMEOUT  # seconds for one job
    memory: float | None = None  # gigabytes for one worker; by default, half of `usable_memory`

    @cached_property
    def memory_bytes(self) -> float:
        return self.memory * GIGABYTE if self.memory else usable_memory() / 2


def usable_memory(root: Path = Path("/")) -> int:
    """Bytes: the machine's, or less if a container or a batch job's control group says so."""
    limits = [psutil.virtual_memory().total]
    with contextlib.suppress(OSError):  # not Linux
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"  # versions 1 and 2
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                    limit = root / "sys/fs/cgroup" / controllers / folder / name
                    limits.append(int(limit.read_text()))
    return min(limits)


class Worker:
    def __init__(self, environment: Mapping[str, str], imports: Iterable[str] = ()) -> None:
        """It begins with the `imports`. A PYTHONPATH of `environment` comes before `sys.path`."""
        self.inputs = OpenedFiles()
        lifeline, self._lifeline = os.pipe()
        first = [environment["PYTHONPATH"]] if "PYTHONPATH" in environment else []
        own = [path or os.curdir for path in sys.path if isinstance(path, str)]
        paths = os.pathsep.join([*first, *own])
        entry = f"{__name__}_main"
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-X",
                "faulthandler",
                "-m",
                entry,
                f"{os.getpid()}",
                f"{lifeline}",
                *imports,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **ONE_THREAD, **environment, "PYTHONPATH": paths},
            pass_fds=[lifeline] if sys.platform == "linux" else [],
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        os.close(lifeline)
        self._monitor = psutil.Process(self._process.pid)
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._log = bytearray()  # changed only in place, as two threads share it
        self._closing = threading.Lock()
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()
        threading.Thread(target=self._read_messages, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def memory_bytes(self, *, with_children: bool = True) -> int:
        total = 0
        for process in (self._monitor, *(self._children() if with_children else ())):
            with contextlib.suppress(psutil.Error):  # it has just ended
                total += process.memory_info().rss
        return total

    def _children(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            return self._monitor.children(recursive=True)
        return []

    def run(
        self,
        packed_work: bytes,
        arguments: tuple[Any, ...],
        limits: Limits,
        texts: Iterable[str] = (),
    ) -> Any:
        """The result of calling the pickled work, or a `Failure` with the end of its output.

        Any of `texts` that names a file or a folder counts among the worker's `inputs`.
        """
        assert self._process.stdin
        self._log.clear()
        since = time.time_ns()
        with contextlib.suppress(OSError, ValueError):  # if it has died, the wait will say why
            pickle.dump((packed_work, arguments), self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()
        result = self._wait(limits, lambda trace: self.inputs.add(trace, texts, since))
        if isinstance(result, Failure) and result.kind not in ("refused", "misnamed", "input"):
            self.close()  # whatever went wrong may have left it in a bad state
            return replace(result, log=self._log.copy().decode(errors="replace") + result.log)
        return result

    def _wait(self, limits: Limits, note: Callable[[Trace], None]) -> Any:
        left, checked = limits.timeout + IMPORT_ALLOWANCE, time.monotonic()
        most_memory, polls = limits.memory_bytes, 0
        while left > 0:
            try:
                kind, content = self._messages.get(timeout=POLL_SECONDS)
            except queue.Empty:
                kind, content = ("waiting" if self.alive else "closed"), None
            if kind == "done":
                return content
            if kind == "closed":
                return Failure("died", self._cause_of_death())
            # A run that was suspended, as by Ctrl-Z, may have the answer waiting in the pipe.
            elapsed, checked = time.monotonic() - checked, time.monotonic()
            left -= elapsed if elapsed < SUSPENDED_SECONDS else 0
            if kind == "started":
                left = limits.timeout
            elif kind == "trace":
                note(content)
            elif kind == "notice":
                notices.log(content[0], "%s", content[1])
            # Listing a process's children reads every process, so do that less often.
            elif self.memory_bytes(with_children=(polls := polls + 1) % 20 == 0) > most_memory:
                limit = f"{most_memory / GIGABYTE:.3g} GB"
                return Failure("died", f"it ran out of memory (the limit is {limit}; see --memory)")
        return Failure("timeout", f"it ran for over {limits.timeout:g} s (see --timeout)")

    def _cause_of_death(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        if (code := self._process.returncode) is not None and code < 0:
            return f"its process was ended by a signal: {signal.strsignal(-code)}"
        return f"its process exited with status {code}"

    def _read_messages(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream, contextlib.suppress(Exception):
            while True:
                self._messages.put(pickle.load(stream))
        self._messages.put(("closed", None))

    def _read_log(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stream:
            while output := os.read(stream.fileno(), 2**16):
                self._log.extend(output)
                del self._log[:-LOG_BYTES]

    def disown(self) -> None:
        """In a forked copy of this process, which must neither end it nor keep it alive."""
        if self._closing.acquire(blocking=False):
            os.close(self._lifeline)

    def close(self) -> None:
        """End the worker and whatever it started."""
        if not self._closing.acquire(blocking=False):
            return
        for child in self._children():  # one may have left the process group
            with contextlib.suppress(psutil.Error):
                child.kill()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        os.close(self._lifeline)
        with contextlib.suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._log_reader.join(timeout=1)
