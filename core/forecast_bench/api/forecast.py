"""`forecast`: what happens next in your own data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from forecast_bench.api.fit import DEFAULT_MODEL, FittedModel, Request, opened
from forecast_bench.distribution import checked_levels
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.selection import Selection
from forecast_bench.execution.executors import Execution
from forecast_bench.forecasting.outlook import Outlook, check_paths
from forecast_bench.reading.future import check_horizon
from forecast_bench.reading.options import ReadOptions
from forecast_bench.reading.paths import AnyPath
from forecast_bench.reading.read import Source, source_paths
from forecast_bench.report.output import TABLE_SUFFIXES, Output, check_outputs, write_table


def forecast(
    data: Source = None,
    horizon: int | None = None,
    model: Any = None,
    *,
    quantiles: Any = None,
    gap: int | None = None,
    uncertainty: str | None = None,
    reconciler: str | None = None,
    with_: Mapping[str, Any] | None = None,
    plain: bool = False,
    seed: int = 0,
    save: AnyPath | None = None,
    load: AnyPath | None = None,
    explain: AnyPath | None = None,
    anomalies: AnyPath | None = None,
    totals: AnyPath | None = None,
    paths: int | None = None,
    paths_output: AnyPath | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    memory: float | None = None,
    scheduler: Any = None,
    device: str = "auto",
    **reading: Any,
) -> Any:
    """Forecast each series for `horizon` steps after its last value, with `auto` by default.

    `data` is a frame, a Series, a path or several paths, read with the options of `ReadOptions`.
    The result has unique_id (or your key columns), ds, forecast, the `quantiles` (q0.025 to q0.975
    by default), and model. A step's keyword, such as `holidays="US"`, may be given as it is or in
    `with_`. `save`, `load`, `explain`, `anomalies`, `totals` and `paths_output` name files, as the
    command's flags do.
    """
    selection, levels = Selection(), checked_levels(quantiles)
    steps, reading = selection.step_keywords(with_, reading)
    outputs = further_outputs(save, explain, anomalies, totals, paths, paths_output, levels)
    check_outputs(outputs, source_paths(data) if data is not None else [])
    answer = look_ahead(
        data,
        ReadOptions.from_keywords(reading, forecast),
        Request(model, horizon, gap, uncertainty, seed, steps, plain, reconciler),
        selection,
        Execution(jobs, timeout, memory, scheduler, device),
        load=load,
        keep=any(output.wanted for output in outputs),
    )
    for output in outputs:
        for path in output.wanted:
            output.write(answer, path)
    return answer.outlook.like_source(answer.outlook.table(levels))


@dataclass(frozen=True)
class Answer:
    model: FittedModel
    outlook: Outlook


def look_ahead(
    data: Source,
    options: ReadOptions,
    request: Request,
    selection: Selection,
    execution: Execution,
    *,
    load: AnyPath | None,
    keep: bool,
    check_size: Callable[[int], None] = lambda rows: None,
) -> Answer:
    """`keep` is for whatever needs the fitted model after the forecast."""
    if load is None:
        if data is None:
            raise InputError("Give the data to forecast, or a saved model with --load.")
        fitted = replace(request, model=request.model or DEFAULT_MODEL).fit(
            data, options, selection, execution, keep=keep, check_size=check_size
        )
        return Answer(fitted, fitted.outlook(None, options))
    fixed = ("gap", "uncertainty", "seed", "steps", "plain", "reconciler")
    if flags := [name.replace("steps", "with") for name in fixed if getattr(request, name)]:
        raise InputError(
            f"A saved model keeps its own --{flags[0]}; to change it, fit without --load."
        )
    if request.horizon is not None:
        check_horizon(request.horizon)
    fitted = opened(load, request.model, execution)
    return Answer(fitted, fitted.outlook(data, options, request.horizon))


def further_outputs(
    save: AnyPath | None,
    explain: AnyPath | None,
    anomalies: AnyPath | None,
    totals: AnyPath | None,
    paths: int | None,
    paths_output: AnyPath | None,
    levels: tuple[float, ...],
) -> list[Output]:
    """Those that need the fitted model. Each is written from an `Answer`."""
    if (paths is None) != (paths_output is None):
        raise InputError("--paths and --paths-output go together: how many, and the file for them.")
    if paths is not None:
        check_paths(paths)
    return [
        Output([save], (), lambda answer, path: answer.model.save(path)),
        Output([explain], TABLE_SUFFIXES, _write_parts),
        Output(
            [anomalies], TABLE_SUFFIXES, lambda a, path: write_table(a.outlook.anomalies(), path)
        ),
        Output(
            [totals], TABLE_SUFFIXES, lambda a, path: write_table(a.outlook.totals(levels), path)
        ),
        Output(
            [paths_output],
            TABLE_SUFFIXES,
            lambda a, path: write_table(a.outlook.paths(paths), path),
        ),
    ]


def _write_parts(answer: Answer, path: AnyPath) -> None:
    write_table(answer.outlook.parts(), path)
    if effects := answer.outlook.explanation.effects:
        notices.info("Effects on the forecast. %s.", "; ".join(map(str, effects)))
