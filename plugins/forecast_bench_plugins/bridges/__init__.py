"""Other libraries' models on the same board, with their own intervals."""

from collections.abc import Iterator
from functools import partial

from forecast_bench import ModelRecord, hookimpl


def _bridge(library: str, example: str, attribute: str) -> partial[ModelRecord]:
    return partial(
        ModelRecord,
        library,
        f"Any model of {library}: {library}(model='{example}')",
        f"{__name__}.{library}_models:{attribute}",
        requires=(library,),
        extra=library,
        framework=library,
        uncertainty="native",
        only_when_named=True,
        outside=True,
    )


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    # Small chunks: these libraries take up to seconds a series, and every core should have work.
    yield _bridge("statsforecast", "AutoARIMA", "StatsForecast")(
        covariates=("known",), any_rows=True, seeded=False, chunk_size=5_000
    )
    yield _bridge("sktime", "ThetaForecaster", "Sktime")(any_rows=True, chunk_size=5_000)
    yield _bridge("darts", "ExponentialSmoothing", "Darts")(scope="global", any_rows=True)
    yield _bridge("neuralforecast", "NHITS", "NeuralForecast")(
        scope="global", any_rows=True, new_series=True
    )
    yield _bridge("sklearn", "RandomForestRegressor", "Sklearn")(
        scope="global",
        covariates=("known",),
        any_rows=True,
        new_series=True,
        uncertainty="conformal",
    )
