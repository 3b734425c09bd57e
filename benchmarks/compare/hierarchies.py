"""Tourism-L's last year, against hierarchicalforecast's MinT over statsforecast's AutoETS."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

import forecast_bench as fb
from benchmarks.compare.measure import ROOT, Claim, Measure, in_peer_environment

_FILE = ROOT.parent / "shared" / "data" / "hier_tourismlarge.csv.gz"
_NESTED, _CROSSED, _HORIZON = ["state", "zone", "region"], "purpose", 12


def claims() -> Iterator[Claim]:
    if not _FILE.exists():
        return
    peer = in_peer_environment(measure_peer)
    asked = {"hierarchy": ["/".join(_NESTED), _CROSSED], "horizon": _HORIZON, "windows": 1}
    scores = fb.run(["ets", "auto"], data=_FILE, target="y", cache=False, **asked).scores
    for row in scores[scores.model != "seasonal-naive"].itertuples():
        ours = Measure(row.model, row.seconds, row.crps)
        yield Claim("Tourism-L, reconciled, with intervals", ours, peer, 5, "scaled CRPS")


def measure_peer() -> Measure:
    from hierarchicalforecast.core import HierarchicalReconciliation
    from hierarchicalforecast.methods import MinTrace
    from hierarchicalforecast.utils import aggregate
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    bottom = pd.read_csv(_FILE, parse_dates=["ds"]).drop(columns="unique_id").assign(all="all")
    nested = [["all", *_NESTED[:depth]] for depth in range(len(_NESTED) + 1)]
    table, summing, tags = aggregate(bottom, [*nested, *([*one, _CROSSED] for one in nested)])
    scored = table.groupby("unique_id").tail(_HORIZON)
    history, widths = table.drop(scored.index), list(range(2, 100, 2))

    start = time.process_time()
    models = StatsForecast([AutoETS(season_length=12)], freq="MS")
    base = models.forecast(df=history, h=_HORIZON, fitted=True, level=[80])
    made = HierarchicalReconciliation([MinTrace("mint_shrink")]).reconcile(
        Y_hat_df=base, Y_df=models.forecast_fitted_values(), S_df=summing, tags=tags, level=widths
    )
    seconds = time.process_time() - start

    made = made.merge(scored)
    name = "AutoETS/MinTrace_method-mint_shrink"
    columns = [*(f"{name}-lo-{w}" for w in widths[::-1]), name, *(f"{name}-hi-{w}" for w in widths)]
    levels, errors = np.arange(1, 100) / 100, made.y.to_numpy()[:, None] - made[columns].to_numpy()
    loss = 2 * np.maximum(levels * errors, (levels - 1) * errors).mean(axis=1).sum()
    return Measure("AutoETS with MinT", seconds, float(loss / made.y.abs().sum()))
