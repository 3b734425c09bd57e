"""Dense and LSTM networks, on Keras with TensorFlow."""

from collections.abc import Iterator

from forecast_bench import ModelRecord, hookimpl

ENVIRONMENT = {
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",  # workers share one GPU
}


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    for name, summary, attribute in (
        ("ffnn", "Feed-forward network on scaled windows (Keras)", "Ffnn"),
        ("lstm", "LSTM on scaled windows (Keras)", "Lstm"),
    ):
        yield ModelRecord(
            name,
            summary,
            f"{__name__}.models:{attribute}",
            requires=("keras", "tensorflow"),
            extra="keras",
            scope="global",
            covariates=("past", "known", "static"),
            gaps=True,
            any_rows=True,
            new_series=True,
            uncertainty="native",
            framework="keras",
            environment=ENVIRONMENT,
        )
