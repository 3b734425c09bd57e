"""Flags that several commands share, each written once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from forecast_bench.selector import parse_keyword


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each parameter that is annotated with a dataclass into that class's flags."""
    own = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {
        name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)
    }
    flags = {
        name: inspect.signature(kind, eval_str=True).parameters for name, kind in groups.items()
    }

    @functools.wraps(command)
    def spread(**given: Any) -> None:
        built = {
            name: groups[name](**{flag: given.pop(flag) for flag in flags[name]}) for name in groups
        }
        command(**given, **built)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, one in own.items()
        for parameter in (flags[name].values() if name in groups else [one])
    ]
    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def flag(panel: str | None, names: str, metavar: str | None, text: str) -> Any:
    return typer.Option(*names.split(), metavar=metavar, help=text, rich_help_panel=panel)


_task = functools.partial(flag, "The task (each is chosen from the data when left out)")
_steps = functools.partial(flag, "Preparation")
_execution = functools.partial(flag, "Execution")
_ranking = functools.partial(flag, "Ranking and output")

Models = Annotated[
    list[str] | None,
    flag(None, "--model -m", "MODEL", "A name, a glob or name(parameter=value). Repeatable."),
]
Datasets = Annotated[
    list[str] | None, flag(None, "--dataset -d", "DATASET", "Named as models are. Repeatable.")
]
Uncertainty = Annotated[
    str | None,
    flag(None, "--uncertainty", "NAME", "How intervals are made; see `list uncertainty`."),
]
Gap = Annotated[
    int | None, _task("--gap", "STEPS", "Between the origin and the first step wanted.")
]
Reconciler = Annotated[
    str | None,
    flag(None, "--reconciler", "NAME", "How a hierarchy adds up; see `list reconcilers`."),
]
StoreFolder = Annotated[
    Path | None, flag(None, "--store", "DIR", "Where forecasts are kept (./.forecast-bench).")
]


@dataclass
class TaskFlags:
    horizon: Annotated[int | None, _task("--horizon", "STEPS", "How far ahead to forecast.")] = None
    gap: Gap = None
    windows: Annotated[int | None, _task("--windows", "N", "How many origins.")] = None
    step: Annotated[int | None, _task("--step", "STEPS", "Between origins; the horizon.")] = None
    refit: Annotated[int | None, _task("--refit", "N", "Fit again every N windows.")] = None
    test_size: Annotated[
        float | None, _task("--test-size", "SIZE", "Score this last share, or so many steps.")
    ] = None
    test_start: Annotated[str | None, _task("--test-start", "DATE", "The first to score.")] = None
    end: Annotated[str | None, _task("--end", "DATE", "Use nothing after this.")] = None


@dataclass
class StepFlags:
    with_: Annotated[
        list[str] | None,
        _steps(
            "--with",
            "KEY=VALUE",
            "A step's keyword, for every model; see `list steps`. Repeatable.",
        ),
    ] = None
    plain: Annotated[bool, _steps("--plain", None, "No steps: the data as they are.")] = False

    def keywords(self) -> dict[str, Any]:
        """A keyword that is given several times has the list of its values."""
        given: dict[str, list[Any]] = {}
        for key, value in map(parse_keyword, self.with_ or ()):
            given.setdefault(key, []).append(value)
        return {key: values if values[1:] else values[0] for key, values in given.items()}


@dataclass
class ExecutionFlags:
    jobs: Annotated[int | None, _execution("--jobs", "N", "Worker processes; all cores.")] = None
    timeout: Annotated[
        float | None, _execution("--timeout", "SECONDS", "The limit for one job; an hour.")
    ] = None
    memory: Annotated[
        float | None, _execution("--memory", "GB", "The limit for one worker; half of all memory.")
    ] = None
    scheduler: Annotated[
        str | None, _execution("--scheduler", "ADDRESS", "Run on a Dask cluster: tcp://host:8786.")
    ] = None
    device: Annotated[str, _execution("--device", "auto|cpu", "Whether to use a GPU.")] = "auto"


@dataclass
class RankingFlags:
    metric: Annotated[
        str | None, _ranking("--metric", "NAME", "What to rank by; mase. Or your own file.py:name.")
    ] = None
    baseline: Annotated[str, _ranking("--baseline", "MODEL", "What skill is measured against.")] = (
        "seasonal-naive"
    )
    seed: Annotated[
        list[int] | None, _ranking("--seed", "N", "Repeat for the mean and spread over seeds.")
    ] = None
