"""Dilated convolutions, a stacked LSTM, attention and a GAN, on PyTorch."""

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
    yield ModelRecord(
        "gan",
        "Draws from a conditional GAN, steadied by a CRPS term (PyTorch)",
        f"{__name__}.gan.model:Gan",
        requires=("torch",),
        extra="torch",
        scope="global",
        covariates=("past", "known", "static"),
        gaps=True,
        any_rows=True,
        new_series=True,
        only_when_named=True,  # it is the slowest network, and seldom the best
        uncertainty="native",
        framework="torch",
    )
