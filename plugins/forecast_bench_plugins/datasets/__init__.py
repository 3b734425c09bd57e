"""The built-in catalogue, and the user's own `datasets.yaml` in the working folder."""

from collections.abc import Iterator
from pathlib import Path

import forecast_bench
from forecast_bench import DatasetRecord, hookimpl

FILE = "datasets.yaml"


@hookimpl
def register_datasets() -> Iterator[DatasetRecord]:
    packaged = Path(__file__).with_name(FILE)
    built_in = packaged if packaged.exists() else Path(__file__).parents[3] / FILE  # a checkout
    records = forecast_bench.read_catalogue(built_in, package=__name__)
    yield from records
    own = Path(FILE)
    # In a checkout, the working folder's catalogue is the built-in one.
    if own.is_file() and own.read_bytes() != built_in.read_bytes():
        yield from forecast_bench.read_catalogue(own, taken={record.name for record in records})
