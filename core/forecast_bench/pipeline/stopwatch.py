"""The time that a model takes, apart from the harness's own."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Stopwatch:
    """Adds up the time of the calls made through it."""

    cpu_clock: Callable[[], float] = lambda: time.process_time() + sum(os.times()[2:4])
    seconds: float = 0.0
    wall_seconds: float = 0.0

    def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        cpu, wall = self.cpu_clock(), time.perf_counter()
        result = function(*args, **kwargs)
        self.seconds += self.cpu_clock() - cpu
        self.wall_seconds += time.perf_counter() - wall
        return result
