"""`forecast-bench leaderboard`"""

from forecast_bench.cli.options import Datasets, Models, RankingFlags, StoreFolder, with_groups
from forecast_bench.cli.results import OutputFlags


@with_groups
def command(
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
