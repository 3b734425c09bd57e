"""The M4 competition: one window at the end of each series, on each frequency in the catalogue."""

from forecast_bench import PublishedScore, Suite, SuiteTask

SOURCE = (
    "'Evaluation and Ranks.xlsx' in github.com/Mcompetitions/M4-methods (Makridakis et al. 2020)"
)
METRICS = ("owa", "smape", "mase", "msis")
RESULTS: dict[str, dict[str, tuple[float | None, ...]]] = {
    "m4-hourly": {
        "best in each column": (0.410, None, None, 6.14),
        "Smyl, first overall": (0.440, 9.328, 0.893, 7.928),
        "Montero-Manso et al.": (0.484, 11.506, 0.819, 18.509),
        "Comb": (1.556, 22.053, 4.582, None),
        "Theta": (1.006, 18.138, 2.455, None),
        "ARIMA": (None, None, None, 7.538),
        "ETS": (None, None, None, 17.487),
        "Naive2": (1.000, 18.383, 2.395, None),
        "sNaive": (0.627, 13.912, 1.193, None),
        "Naive": (3.593, 43.003, 11.608, 71.245),
    },
    "m4-weekly": {
        "best in each column": (0.739, None, None, 16.20),
        "Smyl, first overall": (0.851, 7.817, 2.356, 22.034),
        "Montero-Manso et al.": (0.796, 7.625, 2.108, 21.531),
        "Comb": (0.926, 8.944, 2.432, None),
        "Theta": (0.971, 9.093, 2.637, None),
        "ARIMA": (None, None, None, 19.575),
        "ETS": (None, None, None, 20.386),
        "Naive2": (1.000, 9.161, 2.777, None),
        "sNaive": (1.000, 9.161, 2.777, None),
        "Naive": (1.000, 9.161, 2.777, 26.358),
    },
}


def suite() -> Suite:
    published = [
        PublishedScore(task, model, metric, value, SOURCE)
        for task, results in RESULTS.items()
        for model, values in results.items()
        for metric, value in zip(METRICS, values, strict=True)
        if value is not None
    ]
    tasks = [SuiteTask(name, dataset=name) for name in RESULTS]
    return Suite("M4", tasks, METRICS, published, baselines=("naive2", "naive"))
