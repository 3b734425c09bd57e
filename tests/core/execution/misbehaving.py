"""A plugin whose models go wrong on request, or leave a trace of each fit."""

import ctypes
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import forecast_bench as fb


class LastValue:
    def fit(self, history, spec):
        self.horizon = spec.horizon
        return self

    def predict(self, history, future):
        return fb.Forecast(np.repeat(history.tail(1), self.horizon, axis=1))


def hang_in_c(detached=False):
    sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
    child = subprocess.Popen(sleeper, start_new_session=detached)
    Path("hung.txt").write_text(f"{os.getpid()} {child.pid}")
    re.match(r"(a+)+b", "a" * 60)  # keeps the interpreter lock


def eat_memory():
    eaten = [np.ones(2**23) for _ in range(16)]  # a gigabyte
    time.sleep(60)
    return eaten


def flood():
    for _ in range(2000):
        print("x" * 10_000)
        os.write(2, b"\xff" * 10_000)
    raise RuntimeError("after the flood")


def fork(in_child):
    if child := os.fork():
        os.waitpid(child, 0)
    else:
        in_child()


FAULTS = {
    "raise": lambda: 1 / 0,
    "hang": hang_in_c,
    "hang-detached": lambda: hang_in_c(detached=True),
    "fork-and-exit": lambda: fork(sys.exit),
    "fork-and-go-on": lambda: fork(lambda: None),
    "chatter": lambda: [fb.notices.info("chatter %d", count) for count in range(1000)],
    "segfault": lambda: ctypes.string_at(0),
    "exit": lambda: os._exit(3),
    "sys-exit": sys.exit,
    "input": input,
    "memory": eat_memory,
    "flood": flood,
}


class Faulty(LastValue):
    def __init__(self, fault="raise"):
        self.fault = fault

    def fit(self, history, spec):
        print("about to go wrong", flush=True)
        if self.fault in FAULTS and not Path("mended").exists():
            FAULTS[self.fault]()
        return super().fit(history, spec)

    def predict(self, history, future):
        mean = super().predict(history, future).mean
        return fb.Forecast({"nan": mean * np.nan, "shape": mean[:, 1:]}.get(self.fault, mean))


class Traced(LastValue):
    """Appends each fit's first row and process to `trace`; from row `stall_from` on, it waits."""

    def __init__(self, trace="fits.txt", stall_from=None):
        self.trace, self.stall_from = Path(trace), stall_from

    def fit(self, history, spec):
        with self.trace.open("a") as file:
            print(history.rows[0], os.getpid(), os.getppid(), file=file)
        stalls = self.stall_from is not None and history.rows[0] >= self.stall_from
        while stalls and not self.trace.with_name("go").exists():
            time.sleep(0.02)
        super().fit(history, spec)
        self.noise = np.random.random()  # noqa: NPY002
        return self

    def predict(self, history, future):
        return fb.Forecast.normal(
            (mean := super().predict(history, future).mean + self.noise),
            np.ones_like(mean),
            fb.Spec(1),
        )


def walks():
    values = np.random.default_rng(0).normal(size=(8, 46)).cumsum(axis=1)
    return fb.Dataset(fb.Panel.from_series(values), windows=fb.Windows(horizon=2, windows=2))


FAULTY = fb.ModelRecord("faulty", "", f"{__name__}:Faulty")
# Two series of `walks` make a chunk.
TRACED = fb.ModelRecord("traced", "", f"{__name__}:Traced", chunk_size=100, uncertainty="native")


@fb.hookimpl
def register_models():
    return [FAULTY, TRACED]


@fb.hookimpl
def register_datasets():
    return [fb.DatasetRecord("walks", "Eight random walks", f"{__name__}:walks")]
