"""`python -m benchmarks.shapes [SHAPE ...]`: every command on awkward data, at two sizes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import forecast_bench as fb

COMMAND = Path(sys.executable).with_name("forecast-bench")


@dataclass(frozen=True)
class Shape:
    series: int
    length: int
    step: str
    season: int
    horizon: int
    windows: int = 3

    def frame(self) -> pd.DataFrame:
        random = np.random.default_rng(0)
        wave = 10 * np.sin(2 * np.pi * np.arange(self.length) / self.season)
        noise = random.normal(size=(2, self.series, self.length))
        values = 1000 + wave + noise[0] + 0.1 * noise[1].cumsum(axis=1)
        stamps = pd.date_range("1990-01-01", periods=self.length, freq=self.step)
        ids = np.repeat(np.arange(self.series), self.length)
        return pd.DataFrame(
            {"unique_id": ids, "ds": np.tile(stamps, self.series), "y": values.ravel()}
        )


# Each takes a scale of 1 or 10.
SHAPES: dict[str, Callable[[int], Shape]] = {
    "short": lambda scale: Shape(1, 30 * scale, "MS", 12, 3),
    "long": lambda scale: Shape(1, 100_000 * scale, "15min", 96, 96),
    "long-season": lambda scale: Shape(1, 1100 * scale, "D", 365, 30),
    "many-windows": lambda scale: Shape(1, 4000, "D", 7, 1, 100 * scale),
    "one-clock": lambda scale: Shape(50 * scale, 300, "D", 7, 7),
    "many-short": lambda scale: Shape(500 * scale, 16, "QS", 4, 2),
}


def seconds_of(*words: object) -> str:
    start = time.perf_counter()
    subprocess.run([COMMAND, *map(str, words)], check=True, capture_output=True)
    return f"{time.perf_counter() - start:.1f}"


def row(name: str, shape: Shape, folder: Path) -> str:
    frame, file = shape.frame(), folder / "data.csv"
    frame.to_csv(file, index=False)
    start = time.perf_counter()
    scores = fb.run(data=frame, horizon=shape.horizon, windows=shape.windows, cache=False).scores
    board = f"{time.perf_counter() - start:.1f}"
    slowest = scores[scores["model"] != "auto"].nlargest(2, "seconds")
    dearest = ", ".join(f"`{one.model}` {one.seconds:.1f}" for one in slowest.itertuples())
    not_ok = ", ".join(scores.loc[scores["status"] != "ok", "model"])
    forecast = seconds_of("forecast", file, "--horizon", shape.horizon)
    size = f"{shape.series:,} × {shape.length:,}, {shape.windows} windows"
    cells = (name, size, board, dearest, forecast, seconds_of("describe", file), not_ok)
    return f"| {' | '.join(cells)} |"


def main(names: list[str]) -> None:
    print("| Shape | Size | `fb.run` | Dearest (CPU) | `forecast` | `describe` | Not ok |")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or SHAPES:
            for scale in (1, 10):
                print(row(name, SHAPES[name](scale), Path(folder)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
