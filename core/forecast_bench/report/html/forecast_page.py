"""A forecast as one page, for the person who asked for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats, Ints
from forecast_bench.errors import printable
from forecast_bench.model import LEVELS
from forecast_bench.reading.paths import AnyPath
from forecast_bench.report.charts import forecasts
from forecast_bench.report.charts.forecasts import compact, plain_numbers, time_axis, trace
from forecast_bench.report.charts.saving import as_html
from forecast_bench.report.charts.theme import Row
from forecast_bench.report.forecast_table import decimals
from forecast_bench.report.handover.choice import history_shown, largest, named_series
from forecast_bench.report.handover.summary import BANDS, Summary
from forecast_bench.report.html.series import SharedTimes, listed_series, page_spec
from forecast_bench.report.output import write_text
from forecast_bench.wording import counted

if TYPE_CHECKING:
    from forecast_bench.forecasting.outlook import Outlook

MOST_SERIES = 5_000
MOST_FIGURES = 1_500_000  # at about six bytes each
MOST_UNUSUAL = 20  # of one series
PART_NAMES = {"trend": "Level and trend", "holidays": "Holidays", "month_days": "Days in the month"}


def write_page(
    outlook: Outlook,
    path: AnyPath,
    levels: tuple[float, ...] = LEVELS,
    names: Sequence[str] = (),
    plots_only: bool = False,
) -> None:
    """With `plots_only` it holds nothing that needs the fitted model."""
    data, summary, times = outlook.data, Summary(outlook), SharedTimes()
    asked = () if levels == LEVELS else levels
    parts = {} if plots_only else _parts(summary)
    columns = 1 + len(forecasts.BANDS) + len(asked) + len(parts)
    figures = history_shown(outlook) + columns * outlook.settings.horizon
    chosen = named_series(data.panel.ids, names)
    series = largest(outlook, chosen, max(min(MOST_SERIES, MOST_FIGURES // figures), 1))
    rows = listed_series(data.panel.ids[series], series, data.hierarchy)
    quantiles = outlook.quantiles(series, asked or LEVELS[:1])[..., : len(asked)]
    changes = compact(summary.change(series[:, None]))
    for at, (past, (ahead, values)) in enumerate(forecasts.outlook_lines(outlook, series)):
        one, places = series[at], decimals(np.column_stack(list(values.values())))
        style = f".{places}f"
        line = {"ds": ahead.tolist()} | {k: plain_numbers(v, style) for k, v in values.items()}
        rows[at] |= {
            "decimals": places,
            "history": times.shared(trace(*past)),
            "ahead": times.shared(line),
            "quantiles": [plain_numbers(column, style) for column in quantiles[at].T],
            "total": plain_numbers(values["forecast"].sum(keepdims=True), style)[0],
            "change": changes[at],
            "terms": [plain_numbers(part[one], style) for part in parts.values()],
        }
        if (model := outlook.models[one]) != outlook.label:
            rows[at]["fallback"] = model
    if not plots_only:
        _add_accuracy(rows, summary, series)
        _add_unusual(rows, outlook, series)
    page = {
        "spec": page_spec(forecasts.outlook_layers(outlook, ["Unusual"])),
        "series": rows,
        "times": times.lists,
        "periods": None if data.periods is None else data.periods.tolist(),
        "quantiles": asked,
        "terms": list(parts),
        "unit": summary.unit,
        "changeHeading": summary.change_heading,
        "naiveRule": summary.naive_rule,
        "plotsOnly": plots_only,
    }
    text = as_html(
        "forecast.html",
        page,
        title=summary.title,
        sentences=[f"The model is {outlook.label}."] if plots_only else summary.sentences(),
        effects=[] if plots_only else _effects(outlook),
        scope=_scope(len(series), len(chosen), len(data.panel)),
        bands=BANDS + f" Times are in {data.timezone}." * bool(data.timezone),
        method="" if plots_only else summary.method(),
    )
    write_text(text, path)


def _effects(outlook: Outlook) -> list[str]:
    return [
        f"{effect}" + " at the times when it applies" * (effect.kind in ("per cent", "amount"))
        for effect in outlook.explanation.effects
    ]


def _scope(shown: int, chosen: int, everyone: int) -> str:
    if shown < chosen:
        return (
            f"This page has room for {shown:,} of the {chosen:,} series, and holds those with the "
            "largest forecasts. --series chooses others, and a .csv or .xlsx output has them all."
        )
    return f"This page holds the {chosen:,} chosen of {everyone:,} series." * (chosen < everyone)


def _parts(summary: Summary) -> dict[str, Floats]:
    """[series, wanted step] each, under names for a reader. The trend is first, the rest last."""
    outlook, named = summary.outlook, {}
    for column, part in outlook.explanation.parts.items():
        name = column.removeprefix("part_")
        if name.startswith("season_") and (period := name.removeprefix("season_")).isdigit():
            name = f"Season of {counted(int(period), summary.unit)}"
        name = (PART_NAMES | {"rest": "The rest"}).get(name, name)
        named[printable(name)] = part[:, outlook.settings.wanted]
    return named


def _add_accuracy(rows: list[Row], summary: Summary, series: Ints) -> None:
    if found := summary.accuracy:
        figures = {name: one for name, one in vars(found).items() if np.ndim(one)}
        figures["relative_error"] = found.relative_error
        for row, one in zip(rows, series, strict=True):
            if checks := int(found.checks[one]):
                own = plain_numbers(np.array([column[one] for column in figures.values()]), ".4g")
                row["accuracy"] = dict(zip(figures, own, strict=True)) | {"checks": checks}


def _add_unusual(rows: list[Row], outlook: Outlook, series: Ints) -> None:
    """Each series' count, and its latest few."""
    table, keys = outlook.anomalies(), outlook.data.keys
    owners = pd.MultiIndex.from_frame(table[keys.columns].map(repr).astype(object))
    listed = pd.MultiIndex.from_frame(keys.iloc[series].map(repr).astype(object))
    table = table[["ds", "y", "expected", "action"]].assign(ds=time_axis(table["ds"]))
    places = listed.get_indexer(owners)
    for place in np.unique(places[places >= 0]):
        found = table[places == place]
        latest = found.tail(MOST_UNUSUAL)
        values = {name: compact(latest[name].to_numpy()) for name in ("y", "expected")}
        rows[place]["unusual"] = latest.to_dict("list") | values | {"count": len(found)}
