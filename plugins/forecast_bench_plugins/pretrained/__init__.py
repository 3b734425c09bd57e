"""Models that come trained."""

from collections.abc import Iterator
from functools import partial

from forecast_bench import ModelRecord, hookimpl

# Of the public sets that a catalogue may hold, those in the models' training data: Table 6 of
# arXiv:2510.15821 for Chronos-2, and the authors' in-domain benchmark for Chronos-Bolt.
# Chronos-3's package does not list its data, so it is taken to have seen the same.
TRAINED_ON = ("m4-hourly", "m4-daily", "m4-weekly", "m4-monthly")
# A covariate such as a load forecast shows holidays too. These models do not train on the adjusted
# history, so they would follow it and the step would count the holiday again.
_NO_HOLIDAYS = {"holidays": False}

_chronos = partial(
    ModelRecord,
    requires=("chronos", "torch"),
    extra="chronos",
    gaps=True,
    any_rows=True,
    new_series=True,
    seeded=False,
    uncertainty="native",
    framework="torch",
    environment={"HF_HUB_DISABLE_PROGRESS_BARS": "1"},
    only_when_named=True,
    outside=True,
    may_have_seen=TRAINED_ON,
)


@hookimpl
def register_models() -> Iterator[ModelRecord]:
    yield _chronos(
        "chronos-3",
        "Amazon's pretrained Chronos-3, with covariates",
        f"{__name__}.chronos_models:Chronos3",
        covariates=("past", "known"),
        parameters=_NO_HOLIDAYS,
    )
    yield _chronos(
        "chronos-2",
        "Amazon's pretrained Chronos-2, with covariates",
        f"{__name__}.chronos_models:Chronos2",
        covariates=("past", "known"),
        parameters=_NO_HOLIDAYS,
    )
    yield _chronos(
        "chronos-bolt",
        "Amazon's pretrained Chronos-Bolt",
        f"{__name__}.chronos_models:ChronosBolt",
    )
