"""What registering a plugin imports. This module runs in a fresh worker, so it stays light."""

import sys
from importlib.metadata import entry_points

from forecast_bench import hookspecs
from forecast_bench.registry import Registry
from forecast_bench.testing.finding import Finding

CHECK = "registration"
HEAVY = (
    *("tensorflow", "keras", "torch", "jax", "transformers", "lightgbm", "xgboost", "statsmodels"),
    *("sklearn", "numba", "matplotlib", "pandas", "polars", "pyarrow", "scipy"),
)


def check_registration(plugin: str, package: str) -> Finding:
    points = entry_points(group=hookspecs.PROJECT, name=plugin)
    registry = Registry(point for point in points if point.dist and point.dist.name == package)
    _ = registry.models, registry.datasets, registry.metrics, registry.uncertainty, registry.steps
    if problems := [problem for one in registry.plugins for problem in one.problems]:
        mend = "Let each hook yield only its own kind of record; `list plugins` shows the state."
        return Finding(CHECK, "failed", problems[0], mend)
    if heavy := [name for name in HEAVY if name in sys.modules]:
        return Finding(
            CHECK,
            "failed",
            f"registering it imports {heavy[0]}, which every command then waits for",
            "Put the code in a module of its own, and name it in the record by a string: "
            "'package.module:Model'.",
        )
    return Finding(CHECK, "passed")
