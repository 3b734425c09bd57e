"""Weekly sales of products in zones of states, with shocks that they share."""

import numpy as np
import pandas as pd

ZONES = {"n1": "north", "n2": "north", "s1": "south", "s2": "south", "s3": "south"}
HIERARCHY = {"hierarchy": ["state/zone", "product"], "target": "units", "season": 1}


def sales(weeks=80, seed=0):
    random = np.random.default_rng(seed)
    dates = pd.date_range("2015-01-05", periods=weeks, freq="W-MON")
    shared = random.normal(0, 3, weeks) + random.normal(0, 1, weeks).cumsum()
    return pd.concat(
        pd.DataFrame(
            {"week": dates, "state": state, "zone": zone, "product": product}
            | {"units": level + shared + random.normal(0, 5, weeks)}
        )
        for zone, state in ZONES.items()
        for product, level in (("tea", 200), ("cocoa", 150))
    ).reset_index(drop=True)
