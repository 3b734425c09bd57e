"""`python -m benchmarks.large_hierarchy [ITEMS]`: time and memory on a hierarchy of M5's shape.

Ten stores in three states sell each item, which makes twelve levels.
"""

import resource
import sys

import numpy as np
import pandas as pd

import forecast_bench as fb
from benchmarks.compare.measure import family_seconds

DAYS, HORIZON, STORES = 200, 28, 10


def sales(items: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    item, store = np.divmod(np.arange(items * STORES), STORES)
    keys = {"state": store % 3, "store": store, "category": item % 7 // 3, "department": item % 7}
    rates = random.lognormal(0, 1, (len(item), 1)) * random.lognormal(0, 0.1, DAYS)
    return pd.DataFrame(
        {name: key.astype(np.int16).repeat(DAYS) for name, key in (keys | {"item": item}).items()}
        | {"day": np.tile(pd.date_range("2024-01-01", periods=DAYS), len(item))}
        | {"units": random.poisson(rates * np.resize([1, 1, 1, 1, 1.2, 1.6, 1.4], DAYS)).ravel()}
    )


def main(items: int) -> None:
    data, hierarchy = sales(items), ["state/store", "category/department/item"]
    start = family_seconds()
    made = fb.forecast(data, HORIZON, "seasonal-naive", target="units", hierarchy=hierarchy)
    seconds = family_seconds() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{len(made) // HORIZON:,} series in all: {seconds:.0f} CPU s, {peak:.2f} GB at the peak")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3000)
