"""The colours and type that all charts share."""

from dataclasses import dataclass
from typing import Any, TypeAlias

Chart: TypeAlias = Any  # any of Altair's top-level charts
Row: TypeAlias = dict[str, Any]  # of a chart's data, as JSON

STYLES = ("paper", "ink", "muted", "accent")
WIDE = {"width": 760, "height": 300}

# Vega would write out every zero of a huge or tiny number.
SHORT_LABEL = (
    "inrange(abs(datum.value), [1e6, 9e14]) ? replace(format(datum.value, '.9~s'), 'G', 'B') : "
    "length(datum.label) > 11 ? format(datum.value, '.9~e') : datum.label"
)

FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"


@dataclass(frozen=True)
class Palette:
    paper: str
    ink: str
    muted: str
    rule: str
    accent: str
    others: tuple[str, ...]  # with the accent, they stay distinct under colour blindness
    bands: tuple[str, ...]  # 80% and 95%


LIGHT = Palette(
    *("#ffffff", "#1b2330", "#5c6778", "#e4e8ee", "#1f66d0"),
    others=("#d9650d", "#12876b", "#b2499b"),
    bands=("#1f66d04d", "#1f66d024"),
)
DARK = Palette(
    *("#161b23", "#e6eaf0", "#9aa5b5", "#2b333f", "#6aa6ff"),
    others=("#f5a04f", "#45c4a0", "#e28ccd"),
    bands=("#6aa6ff4d", "#6aa6ff24"),
)
# A page's style sheet sets these, so that a chart follows dark mode and print with no redrawing.
ON_A_PAGE = Palette(
    *("var(--paper)", "var(--ink)", "var(--muted)", "var(--rule)", "var(--accent)"),
    others=("var(--other0)", "var(--other1)", "var(--other2)"),
    bands=("var(--band0)", "var(--band1)"),
)


def configuration(palette: Palette = LIGHT) -> dict[str, Any]:
    """A Vega-Lite `config`. Marks take its colours by a `style` from STYLES."""
    labels = {"labelColor": palette.muted, "titleColor": palette.muted, "labelFontSize": 11}
    titles = labels | {"titleFontSize": 12, "titleFontWeight": "normal"}
    lines = dict.fromkeys(("gridColor", "domainColor", "tickColor"), palette.rule)
    return {
        "background": palette.paper,
        "font": FONT,
        "view": {"stroke": None},
        "mark": {"color": palette.accent},
        "line": {"strokeCap": "round", "strokeJoin": "round"},  # so a value between gaps is a dot
        "axis": titles | lines | {"labelSeparation": 8},
        "axisX": {"grid": False, "labelFlush": True},
        "axisY": {"domain": False, "ticks": False, "labelPadding": 6},
        "axisQuantitative": {"labelExpr": SHORT_LABEL},
        "legend": titles | {"orient": "bottom", "title": None, "labelFontSize": 12},
        "title": {
            "anchor": "start",
            "color": palette.ink,
            "fontSize": 14,
            "subtitleColor": palette.muted,
        },
        "range": {
            "category": [palette.accent, *palette.others, palette.muted],
            # History, actual values, the forecast, its two bands, and what is set beside them.
            "ordinal": [palette.muted, palette.ink, palette.accent, *palette.bands]
            + [palette.others[0]] * 2,
        },
        "style": {name: {"color": getattr(palette, name)} for name in STYLES},
    }


def themed(chart: Chart) -> Chart:
    """The chart in the shared theme. Altair's global theme stays the user's."""
    return chart.configure(**configuration())
