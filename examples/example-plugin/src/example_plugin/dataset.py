"""A dataset's loader returns the series, with their seasons and the task to score."""

from statsmodels.datasets import nile as source

from forecast_bench import Dataset, Panel, Windows


def nile() -> Dataset:
    table = source.load_pandas().data
    years = table["year"].to_numpy(dtype="int64")
    panel = Panel.from_series([table["volume"]], ids=["nile"], clock=years, dated=True)
    return Dataset(panel, seasons=(1,), windows=Windows(horizon=5, windows=6))
