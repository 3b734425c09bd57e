"""Dilated convolutions, a stacked LSTM and attention, on PyTorch."""

from collections.abc import Iterator

from forecast_bench import ModelRecord, hookimpl


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    for name, summary, attribute, mixes in (
        ("stacked-lstm", "Two LSTM layers; can mix series (PyTorch)", "StackedLstm", True),
        ("dilated-cnn", "Dilated convolutions; can mix series (PyTorch)", "DilatedCnn", True),
        ("dilated-cnn-2d", "Convolutions over series and time (PyTorch)", "DilatedCnn2d", True),
        ("attention", "Attention over patches of the window (PyTorch)", "Attention", False),
    ):
        yield ModelRecord(
            name,
            summary,
            f"{__name__}.models:{attribute}",
            requires=("torch",),
            extra="torch",
            scope="joint" if mixes else "global",
            covariates=("past", "known", "static"),
            gaps=True,
            any_rows=not mixes,
            new_series=not mixes,
            uncertainty="native",
            framework="torch",
        )
