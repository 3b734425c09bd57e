"""`forecast-bench run` and `forecast-bench leaderboard`"""

from pathlib import Path
from typing import Annotated

from forecast_bench.cli.file_options import FileFlags
from forecast_bench.cli.options import (
    Datasets,
    ExecutionFlags,
    Models,
    RankingFlags,
    Reconciler,
    StepFlags,
    StoreFolder,
    TaskFlags,
    Uncertainty,
    flag,
    with_groups,
)
from forecast_bench.cli.results import PANEL, OutputFlags
from forecast_bench.errors import InputError
from forecast_bench.reading.paths import expanded
from forecast_bench.report.output import Output


@with_groups
def command(
    *,
    everything: Annotated[
        bool, flag(None, "--all", None, "Every available model on every available dataset.")
    ] = False,
    model: Models = None,
    dataset: Datasets = None,
    data: Annotated[
        list[str] | None,
        flag(None, "--data", "FILE", "Your own file, or - for standard input. Repeatable."),
    ] = None,
    suite: Annotated[
        str | None,
        flag(None, "--suite", "NAME|FILE", "A published protocol: m4, ett or a fev tasks.yaml."),
    ] = None,
    summary: Annotated[
        Path | None, flag(PANEL, "--summary", "FILE", "The .csv that a suite's leaderboard takes.")
    ] = None,
    compare: Annotated[
        list[str] | None,
        flag(None, "--compare", "COLUMN", "A column of existing forecasts to rank. Repeatable."),
    ] = None,
    uncertainty: Uncertainty = None,
    reconciler: Reconciler = None,
    store: StoreFolder = None,
    no_cache: Annotated[
        bool, flag(None, "--no-cache", None, "Neither read nor write the store.")
    ] = False,
    task: TaskFlags,
    steps: StepFlags,
    ranking: RankingFlags,
    outputs: OutputFlags,
    execution: ExecutionFlags,
    file: FileFlags,
) -> None:
    """Backtest models and rank them."""
    if not (everything or model or dataset or data or suite):
        raise InputError(
            "Say what to run: --all, or any of --model, --dataset, --data and --suite."
        )
    if summary and not suite:
        raise InputError("--summary needs --suite.")
    from forecast_bench.report.result import SUMMARY_SUFFIXES, Result

    of_suite = Output([summary], SUMMARY_SUFFIXES, Result.save_summary)
    outputs.check(expanded(data or ()), of_suite)
    from forecast_bench.api.run import run

    result = run(
        model or (["*"] if everything else None),
        dataset,
        suite=suite,
        data=data or None,
        compare=compare or None,
        uncertainty=uncertainty,
        with_=steps.keywords(),
        plain=steps.plain,
        reconciler=reconciler,
        store=store,
        cache=not no_cache,
        progress=True,
        **vars(task) | vars(ranking) | vars(execution) | vars(file.options()),
    )
    outputs.deliver(result, of_suite)


@with_groups
def leaderboard(
    *,
    model: Models = None,
    dataset: Datasets = None,
    store: StoreFolder = None,
    ranking: RankingFlags,
    outputs: OutputFlags,
) -> None:
    """Rank stored forecasts again, with no fitting."""
    outputs.check()
    from forecast_bench.api.run import leaderboard

    outputs.deliver(leaderboard(model, dataset, store=store, **vars(ranking)))
