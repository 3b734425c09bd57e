"""`forecast`: what happens next in your own data."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forecast_bench.api.fit import DEFAULT_MODEL, FittedModel, Request, opened
from forecast_bench.distribution import checked_levels
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.selection import Selection
from forecast_bench.execution.executors import Execution
from forecast_bench.forecasting.data import ForecastData
from forecast_bench.forecasting.outlook import Outlook, check_paths
from forecast_bench.reading.future import check_horizon
from forecast_bench.reading.options import ReadOptions, as_names
from forecast_bench.reading.paths import AnyPath
from forecast_bench.reading.read import Source, source_paths
from forecast_bench.report.handover.choice import named_series
from forecast_bench.report.output import (
    CHART_SUFFIXES,
    TABLE_SUFFIXES,
    Output,
    check_outputs,
    check_rows,
    write_table,
)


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
    output: AnyPath | Sequence[AnyPath] | None = None,
    plot: AnyPath | None = None,
    series: str | Sequence[str] | None = None,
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
    `with_`. `output`, `plot`, `save`, `load`, `explain`, `anomalies`, `totals` and `paths_output`
    name files, and `series` chooses those that are drawn, as the command's flags do.
    """
    selection, levels = Selection(), checked_levels(quantiles)
    steps, reading = selection.step_keywords(with_, reading)
    tables = [output] if isinstance(output, str | os.PathLike) else output
    drawn = (plot, as_names(series))
    files = Files(
        tables or (), levels, *drawn, explain, anomalies, totals, paths, paths_output, save
    )
    files.check([*source_paths(data), *filter(None, [load])])
    answer = look_ahead(
        data,
        ReadOptions.from_keywords(reading, forecast),
        Request(model, horizon, gap, uncertainty, seed, steps, plain, reconciler),
        selection,
        Execution(jobs, timeout, memory, scheduler, device),
        load,
        files,
    )
    for one in files.outputs:
        for path in one.wanted:
            one.write(answer, path)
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
    load: AnyPath | None,
    files: Files,
) -> Answer:
    if load is None:
        if data is None:
            raise InputError("Give the data to forecast, or a saved model with --load.")
        fitted = replace(request, model=request.model or DEFAULT_MODEL).fit(
            data, options, selection, execution, keep=files.need_the_fit, check=files.check_data
        )
        return Answer(fitted, fitted.outlook(None, options))
    fixed = ("gap", "uncertainty", "seed", "steps", "plain", "reconciler")
    if flags := [name.replace("steps", "with") for name in fixed if getattr(request, name)]:
        raise InputError(
            f"A saved model keeps its own --{flags[0]}; to change it, fit without --load."
        )
    if files.save and data is not None:
        raise InputError(
            "A saved model learns nothing from new data, so --save would only copy it; to keep "
            "one that has them, fit without --load."
        )
    if request.horizon is not None:
        check_horizon(request.horizon)
    fitted = opened(load, request.model, execution)
    outlook = fitted.outlook(data, options, request.horizon)
    files.check_data(outlook.data, outlook.settings.horizon)
    return Answer(fitted, outlook)


@dataclass(frozen=True)
class Files:
    """What is to be written, each from an `Answer`."""

    output: Sequence[AnyPath]
    levels: tuple[float, ...]
    plot: AnyPath | None
    series: Sequence[str]
    explain: AnyPath | None
    anomalies: AnyPath | None
    totals: AnyPath | None
    paths: int | None
    paths_output: AnyPath | None
    save: AnyPath | None

    @property
    def outputs(self) -> list[Output]:
        def table(path: AnyPath | None, made: Callable[[Outlook], Any]) -> Output:
            return Output([path], TABLE_SUFFIXES, lambda a, to: write_table(made(a.outlook), to))

        return [
            Output(self.output, (*TABLE_SUFFIXES, ".html"), self._write_output),
            Output([self.plot], CHART_SUFFIXES, self._write_plot),
            Output([self.save], (), lambda answer, path: answer.model.save(path)),
            table(self.explain, _parts),
            table(self.anomalies, Outlook.anomalies),
            table(self.totals, lambda outlook: outlook.totals(self.levels)),
            table(self.paths_output, lambda outlook: outlook.paths(self.paths or 0)),
        ]

    @property
    def need_the_fit(self) -> bool:
        further = (self.save, self.explain, self.anomalies, self.totals, self.paths_output)
        return self._hands_over or any(further)

    @property
    def _hands_over(self) -> bool:
        return any(_suffix(path) in (".html", ".xlsx") for path in self.output)

    def check(self, inputs: Sequence[AnyPath]) -> None:
        if (self.paths is None) != (self.paths_output is None):
            raise InputError(
                "--paths and --paths-output go together: how many, and the file for them."
            )
        if self.paths is not None:
            check_paths(self.paths)
        if self.series and not (self.plot or self._hands_over):
            raise InputError(
                "--series chooses what is drawn, so give --plot, or --output as .html or .xlsx."
            )
        check_outputs(self.outputs, inputs)

    def check_data(self, data: ForecastData, horizon: int) -> None:
        """What can be refused once the data are read, and before any fit."""
        rows = len(data.panel) * horizon
        for path in (*self.output, *filter(None, [self.explain, self.totals])):
            check_rows(path, rows)
        if self.paths and self.paths_output:
            check_paths(self.paths, rows)
            check_rows(self.paths_output, self.paths * rows)
        named_series(data.panel.ids, self.series)

    def _write_output(self, answer: Answer, path: AnyPath) -> None:
        if _suffix(path) == ".html":
            from forecast_bench.report.html.forecast_page import write_page

            write_page(answer.outlook, path, self.levels, self.series)
        elif _suffix(path) == ".xlsx":
            from forecast_bench.report.handover.workbook import write_workbook

            write_workbook(answer.outlook, path, self.levels, self.series)
        else:
            write_table(answer.outlook.table(self.levels), path)

    def _write_plot(self, answer: Answer, path: AnyPath) -> None:
        from forecast_bench.report.charts.forecasts import plot_outlook
        from forecast_bench.report.html.forecast_page import write_page

        if _suffix(path) == ".html":
            write_page(answer.outlook, path, self.levels, self.series, plots_only=True)
        else:
            plot_outlook(answer.outlook, path, self.series)


def _suffix(path: AnyPath) -> str:
    return Path(path).suffix.lower()


def _parts(outlook: Outlook) -> Any:
    if effects := outlook.explanation.effects:
        notices.info("Effects on the forecast. %s.", "; ".join(map(str, effects)))
    return outlook.parts()
