"""What `run` and `leaderboard` return."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from forecast_bench.harness.evaluation import Evaluation
from forecast_bench.report.output import write_table

if TYPE_CHECKING:
    import pandas as pd


class Result:
    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation

    @property
    def scores(self) -> pd.DataFrame:
        """One row for each dataset, model and seed."""
        import pandas as pd

        rows = []
        for cell in self.evaluation.listed():
            task = self.evaluation.tasks[cell.dataset]
            scores = self.evaluation.scores.get((cell.dataset, cell.model, cell.seed))
            rows.append(
                {name: getattr(cell, name) for name in ("dataset", "model", "seed", "status")}
                | {"horizon": task.horizon, "windows": task.windows, "season": task.seasons[0]}
                | {
                    n: getattr(cell, n)
                    for n in ("uncertainty", "seconds", "wall_seconds", "fallbacks")
                }
                | (scores.values if scores else dict.fromkeys(self.evaluation.scorer.metrics))
            )
        return pd.DataFrame(rows)

    def show(self) -> None:
        print(self.scores.to_string())
        for cell in self.evaluation.listed():
            if cell.cause or cell.notes:
                print(cell.dataset, cell.model, cell.cause, cell.notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_table(self.scores, path)
