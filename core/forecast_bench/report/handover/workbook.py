"""A forecast as a workbook: the table, then periods across, a summary and charts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from forecast_bench.arrays import Ints
from forecast_bench.errors import printable
from forecast_bench.reading.paths import AnyPath
from forecast_bench.report.charts.theme import LIGHT
from forecast_bench.report.forecast_table import decimals, stamp_texts
from forecast_bench.report.handover.choice import MOST_CHARTS, history_shown, named_series
from forecast_bench.report.handover.summary import BANDS, Summary
from forecast_bench.report.output import check_rows, replacing
from forecast_bench.report.table_writers import add_sheet, fill_sheet, workbook

if TYPE_CHECKING:
    from forecast_bench.forecasting.outlook import Outlook

MOST_PERIODS = 16_000  # a sheet has 16,384 columns
MOST_CHARTED = 5_000  # forecasts of one series
CHART_ROWS = 19
_CHART_DATA = "Chart data"


def write_workbook(
    outlook: Outlook, path: AnyPath, levels: tuple[float, ...], names: Sequence[str] = ()
) -> None:
    """`names` chooses the series to chart."""
    table, summary = outlook.table(levels), Summary(outlook)
    check_rows(path, len(table))
    with replacing(path) as partial, workbook(partial) as book:
        fill_sheet(book, add_sheet(book), [table])
        _add_periods(book, summary, table["ds"])
        _add_summary(book, summary)
        _add_charts(book, summary, named_series(outlook.data.panel.ids, names))


def _add_periods(book: Any, summary: Summary, stamps: pd.Series[Any]) -> None:
    """A row a series. Series that end far apart are lined up by step."""
    keys, mean = summary.outlook.data.keys.reset_index(drop=True), summary.mean[:, :MOST_PERIODS]
    flat, periods = pd.factorize(stamps, sort=True)
    texts = np.array(stamp_texts(pd.Series(periods)), object)
    codes = flat.reshape(summary.mean.shape)
    if len(periods) <= min(3 * mean.shape[1], MOST_PERIODS):
        across = np.full((len(mean), len(periods)), np.nan)
        np.put_along_axis(across, codes, mean, axis=1)
        figures = pd.DataFrame(across, columns=texts)
    else:
        figures = pd.DataFrame(mean).rename(columns=lambda step: f"Step {step + 1}")
        figures.insert(0, "Step 1 is", texts[codes[:, 0]])
    frame = pd.concat([keys, figures.rename(columns=lambda n: f"{n} " if n in keys else n)], axis=1)
    sheet = add_sheet(book, "By period")
    fill_sheet(book, sheet, [frame], formats=dict.fromkeys(figures, _number_format(mean)))
    sheet.freeze_panes(1, keys.shape[1])


def _add_summary(book: Any, summary: Summary) -> None:
    outlook, sheet = summary.outlook, add_sheet(book, "Summary")
    amounts = {"Next": summary.mean[:, 0], "Average": summary.mean.mean(axis=1)}
    amounts["Total"] = summary.mean.sum(axis=1)
    shares = {summary.change_heading: summary.change(np.arange(len(summary.mean))[:, None])}
    errors = {}
    if found := summary.accuracy:
        errors = {"Typical error": found.error, "Error as a share": found.relative_error}
    frame = pd.DataFrame({"Series": outlook.data.panel.ids, **amounts, **shares, **errors})
    formats = dict.fromkeys(frame.columns[1:], _number_format(summary.mean))
    formats |= {summary.change_heading: "+0.0%;-0.0%;0.0%", "Error as a share": "0.0%"}
    said = [*summary.sentences(), BANDS, summary.method()]
    if outlook.settings.horizon > MOST_PERIODS:
        said.append(f"The sheet By period has the first {MOST_PERIODS:,} periods.")
    sheet.write(0, 0, summary.title, book.add_format({"bold": 1, "font_size": 15}))
    wrapped = book.add_format({"text_wrap": 1, "valign": "top"})
    for row, text in enumerate(filter(None, said), 1):
        sheet.set_row(row, 15 * (len(text) // 95 + 1) + 5)
        sheet.merge_range(row, 0, row, 4, "", wrapped)
        sheet.write(row, 0, text, wrapped)
    top = len(said) + 2
    fill_sheet(book, sheet, [frame], top, formats)
    sheet.set_column(0, 0, 30)
    sheet.set_column(4, 4, 28)


def _add_charts(book: Any, summary: Summary, series: Ints) -> None:
    outlook = summary.outlook
    sheet, source = add_sheet(book, "Charts"), add_sheet(book, _CHART_DATA)
    note = f"The first {MOST_CHARTS} of {len(series):,} series; --series chooses others."
    sheet.write(0, 0, note if len(series) > MOST_CHARTS else summary.title)
    blocks = [_chart_data(outlook, one) for one in series[:MOST_CHARTS]]
    fill_sheet(book, source, blocks)
    first = 1
    for place, block in enumerate(blocks):
        chart = _chart(book, block, first)
        # As a title's own text, a name such as "=a!b1" would be taken for a reference.
        name = {"name": [_CHART_DATA, first, 0], "data": [block["Series"].iloc[0]]}
        chart.set_title(name | {"name_font": {"size": 12}})
        chart.set_y_axis(
            {"name": [_CHART_DATA, first, 1], "data": [block["Quantity"].iloc[0]]}
            | {"num_format": _number_format(summary.mean[series[place]]), "line": {"none": True}}
            | {"major_gridlines": {"visible": True, "line": {"color": LIGHT.rule}}}
        )
        sheet.insert_chart(2 + place * CHART_ROWS, 0, chart)
        first += len(block)
    for printed in (sheet, source, *book.worksheets()[2:3]):
        printed.fit_to_pages(1, 0)


def _chart_data(outlook: Outlook, series: int) -> pd.DataFrame:
    data, wanted = outlook.data, outlook.settings.wanted[:MOST_CHARTED]
    origin = int(data.origins[series])
    places = np.arange(max(origin - history_shown(outlook), 0), origin + wanted.stop)
    frame = pd.DataFrame(
        {
            "Series": printable(data.panel.ids[series]),
            "Quantity": outlook.quantity or "Value",
            "Period": stamp_texts(data.labels(np.full(len(places), series), places)["ds"]),
            "History": data.panel.series(series)[places],
        }
    )
    low, high = outlook.quantiles([series], (0.1, 0.9))[0, : len(wanted)].T
    ahead = {"Forecast": outlook.forecast.mean[series, wanted], "80% low": low, "80% high": high}
    return frame.join(pd.DataFrame(ahead, frame.index[-len(wanted) :]))


def _chart(book: Any, block: pd.DataFrame, first: int) -> Any:
    """It keeps a copy of its figures, which is all that a previewer draws from."""
    last, cells = first + len(block) - 1, block.astype(object).where(block.notna(), None)
    chart = book.add_chart({"type": "line"})
    band = {"color": LIGHT.accent, "width": 1, "transparency": 60}
    lines = [{"color": LIGHT.muted, "width": 1.25}, {"color": LIGHT.accent, "width": 2}, band, band]
    dot = {"type": "circle", "size": 3, "fill": {"color": LIGHT.accent}, "border": {"none": True}}
    for column, line in enumerate(lines, 3):
        chart.add_series(
            {
                "name": [_CHART_DATA, 0, column],
                "categories": [_CHART_DATA, first, 2, last, 2],
                "values": [_CHART_DATA, first, column, last, column],
                "name_data": [block.columns[column]],
                "categories_data": cells["Period"].tolist(),
                "values_data": cells.iloc[:, column].tolist(),
                "line": line,
                "marker": dot if cells.iloc[:, column].count() == 1 else None,  # it makes no line
            }
        )
    every = (last - first) // 12 + 1
    labels = {"label_position": "low", "num_font": {"rotation": -30}}
    chart.set_x_axis({"interval_unit": every, "interval_tick": every} | labels)
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 860, "height": 20 * (CHART_ROWS - 1)})
    return chart


def _number_format(figures: Any) -> str:
    """With enough decimals for a typical series."""
    sizes = np.abs(np.atleast_2d(figures)).max(axis=1)
    places = decimals(np.array([[np.quantile(sizes, 0.25, method="lower")]]))
    return "General" if places > 8 else f"#,##0.{'0' * places}".rstrip(".")
