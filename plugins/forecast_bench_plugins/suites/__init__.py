"""Published protocols, with their published results."""

from collections.abc import Iterator

from forecast_bench import SuiteRecord, hookimpl


@hookimpl
def register_suites() -> Iterator[SuiteRecord]:
    yield SuiteRecord("m4", "The M4 competition, by OWA and MSIS", f"{__name__}.m4:suite")
    yield SuiteRecord("ett", "Long horizons on ETTh1 and ETTh2", f"{__name__}.ett:suite")
    yield SuiteRecord(
        "fev",
        "Any benchmark in fev's format: --suite tasks.yaml",
        f"{__name__}.fev_suite:suite",
        requires=("fev",),
        extra="fev",
        suffixes=(".yaml", ".yml"),
    )
