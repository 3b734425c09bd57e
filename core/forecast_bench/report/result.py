"""What `run`, `score` and `leaderboard` return."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from forecast_bench.errors import InputError
from forecast_bench.evaluation.experiment import Evaluation
from forecast_bench.reading.paths import AnyPath
from forecast_bench.report.output import (
    TABLE_SUFFIXES,
    check_output,
    write_table,
    write_text,
)

if TYPE_CHECKING:
    import pandas as pd

    from forecast_bench.evaluation.ranking.board import Board
    from forecast_bench.suites.scoring import SuiteScores

RESULT_SUFFIXES = (*TABLE_SUFFIXES, ".md", ".tex", ".html")
SUMMARY_SUFFIXES = (".csv",)


class Result:
    """Each view is made when it is first asked for, and imports what it needs only then."""

    def __init__(
        self,
        evaluation: Evaluation,
        command: str = "",
        suite: SuiteScores | None = None,
        metric: object = None,
    ) -> None:
        self.evaluation, self.suite = evaluation, suite
        self.command = command  # the command line or Python call that made it
        self._metric = metric  # as it was named

    @cached_property
    def board(self) -> Board:
        from forecast_bench.evaluation.ranking.board import Board

        return Board(self.evaluation, self.suite)

    @property
    def scores(self) -> pd.DataFrame:
        """One row for each dataset, model and seed, with every metric."""
        from forecast_bench.report.frames import scores

        return scores(self.evaluation)

    @property
    def leaderboard(self) -> pd.DataFrame:
        """One row for each model, the best first: skill and win rate with 95% intervals."""
        from forecast_bench.report.frames import leaderboard

        return leaderboard(self.board)

    @property
    def errors(self) -> pd.DataFrame:
        """The ranking metric, dataset by model; NaN where a model has no score."""
        from forecast_bench.report.frames import by_dataset

        return by_dataset(self.board, self.board.grid.errors)

    @property
    def ratios(self) -> pd.DataFrame:
        """`errors` over the baseline's, each series' say bounded; 1 where a model has no score."""
        from forecast_bench.report.frames import by_dataset

        return by_dataset(self.board, self.board.grid.ratios)

    @property
    def significance(self) -> pd.DataFrame:
        """For each dataset and model: whether it is tied for best, and tests against baselines."""
        from forecast_bench.report.frames import significance

        return significance(self.board)

    @property
    def level_scores(self) -> pd.DataFrame:
        """The ranking metric at each level of each hierarchy, and at all of them."""
        from forecast_bench.report.frames import levels

        return levels(self.board)

    @property
    def series_scores(self) -> pd.DataFrame:
        """The ranking metric on each series, that series' share of the error, and its bias."""
        from forecast_bench.report.frames import series_scores
        from forecast_bench.report.series_frames import joined

        return joined(series_scores(self.evaluation))

    @property
    def step_scores(self) -> pd.DataFrame:
        """The ranking metric, the error and the bias at each step ahead."""
        from forecast_bench.report.frames import step_scores
        from forecast_bench.report.series_frames import joined

        return joined(step_scores(self.evaluation))

    @property
    def forecasts(self) -> pd.DataFrame:
        """Every backtest forecast, with its cutoff, its quantiles and the actual value."""
        from forecast_bench.report.series_frames import forecast_blocks, joined

        return joined(forecast_blocks(self.evaluation))

    @property
    def suite_scores(self) -> pd.DataFrame:
        """A suite's own metrics for each task and model; `source` credits a published row."""
        from forecast_bench.report.frames import suite_scores

        return suite_scores(self._suite())

    @property
    def summary(self) -> pd.DataFrame:
        """This run's rows in the form that the suite's leaderboard takes."""
        from forecast_bench.report.frames import summary

        return summary(self._suite())

    def _suite(self) -> SuiteScores:
        if self.suite is None:
            raise InputError("Only a run with --suite has a summary and published results.")
        return self.suite

    @property
    def verdict(self) -> str:
        from forecast_bench.report.board.verdict import verdict

        return "\n".join(verdict(self.board, with_paths=True))

    def plot(
        self,
        kind: str = "forecast",
        *,
        dataset: str | None = None,
        model: str | None = None,
        series: str = "typical",
    ) -> Any:
        """One of the page's charts, in Altair: "forecast", "time", "calibration", "steps" or
        "critical-difference".

        By default it shows the first dataset and its best model. `series` is a series' name, or
        "typical", "best" or "worst".
        """
        from forecast_bench.report.charts.views import view

        return view(self.board, kind, dataset, model, series)

    def show(self) -> None:
        """Print the leaderboard, the notes and the verdict."""
        from rich.console import Console

        from forecast_bench.report.board.terminal import show

        show(self.board, Console(force_jupyter=False))

    def save(self, path: AnyPath) -> None:
        """Write the page (.html), the tables (.md or .tex), or else `scores`."""
        check_output(path, RESULT_SUFFIXES)
        match Path(path).suffix.lower():
            case ".html":
                from forecast_bench.report.html.page import as_page
                from forecast_bench.report.provenance import repeat

                text = as_page(self.board, repeat(self.evaluation, self.command, self._metric))
            case ".md":
                from forecast_bench.report.board.markdown import as_markdown

                text = as_markdown(self.board)
            case ".tex":
                from forecast_bench.report.board.latex import as_latex

                text = as_latex(self.board)
            case _:
                return write_table(self.scores, path)
        return write_text(text, path)

    def save_forecasts(self, path: AnyPath) -> None:
        """Write `forecasts` a block at a time, so that they need not fit in memory."""
        from forecast_bench.report.series_frames import forecast_blocks

        write_table(forecast_blocks(self.evaluation), path)

    def save_series_scores(self, path: AnyPath) -> None:
        from forecast_bench.report.frames import series_scores

        write_table(series_scores(self.evaluation), path)

    def save_step_scores(self, path: AnyPath) -> None:
        write_table(self.step_scores, path)

    def save_summary(self, path: AnyPath) -> None:
        """Values go out as they are, not made safe for a spreadsheet: a program reads them."""
        check_output(path, SUMMARY_SUFFIXES)
        write_text(self.summary.to_csv(index=False, lineterminator="\n"), path)

    def save_critical_difference(self, path: AnyPath) -> None:
        from forecast_bench.report.charts.saving import save_chart

        save_chart(self.plot("critical-difference"), path)

    def __repr__(self) -> str:
        from forecast_bench.report.board.terminal import lines

        return "\n".join(line.plain for line in lines(self.board, 80))

    def _repr_html_(self) -> str:
        from forecast_bench.report.board.given import given_tables
        from forecast_bench.report.board.notes import notes
        from forecast_bench.report.board.suite import suite_tables
        from forecast_bench.report.board.tables import all_tables
        from forecast_bench.report.board.verdict import verdict
        from forecast_bench.report.html.markup import render

        tables = [*suite_tables(self.board), *all_tables(self.board), *given_tables(self.board)]
        remarks = notes(self.board, with_logs=True)
        return render("notebook.html", tables=tables, notes=remarks, verdict=verdict(self.board))
