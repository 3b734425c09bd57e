"""Downloads with no copy in ../shared/upstream, rebuilt from other copies byte for byte."""

from pathlib import Path

import numpy as np
import pandas as pd

from forecast_bench.registry import Registry


def test_hourly_bike_hires_have_the_catalogues_hash_and_gaps_for_absent_hours(shared):
    table = pd.read_csv(shared / "data" / "bike_sharing_hourly.csv.gz", parse_dates=["ds"])
    stamps = table.pop("ds")
    table.insert(0, "dteday", stamps.dt.strftime("%Y-%m-%d"))
    table.index = pd.RangeIndex(1, len(table) + 1, name="instant")
    Path("downloads").mkdir()
    table.to_csv("downloads/hour.csv", float_format="%g", lineterminator="\r\n")
    panel = Registry().datasets.find("bike-sharing-hourly").load()().panel  # which checks the hash
    observed = ~np.isnan(panel.values)
    assert len(panel.values) == 731 * 24
    assert (panel.stamps[observed] == stamps).all()
    assert (panel.values[observed] == table.cnt).all()
    assert panel.known.names == ("holiday", "workingday")
    assert not np.isnan(panel.known.values).any()
    assert not {"casual", "registered"} & set(panel.past.names)
