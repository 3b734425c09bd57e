"""A dataset's statistics in words, for the terminal and the page."""

from __future__ import annotations

import textwrap
from typing import Any

import pandas as pd

from forecast_bench.analysis.seasons import DAY, HOUR, YEAR
from forecast_bench.analysis.series_statistics import SHORTEST, Kind
from forecast_bench.analysis.statistics import Statistics
from forecast_bench.errors import printable
from forecast_bench.report.stamps import local_times
from forecast_bench.wording import counted

CALENDAR_UNITS = {"year": 12, "quarter": 3, "month": 1}
CLOCK_UNITS = {"week": 7 * DAY, "day": DAY, "hour": HOUR, "minute": 60, "second": 1}
KINDS: dict[Kind, str] = {
    "pattern": "with a pattern",
    "drift": "like a random walk with drift",
    "random walk": "like a random walk",
    "noise": "like noise around a mean",
    "constant": "constant",
    "too short": "too short to tell",
}
VERDICTS: dict[Kind, str] = {
    "pattern": "can be forecast: {reason}.",
    "drift": "is close to a random walk with drift: only the trend can be forecast, so expect "
    "little to beat the 'drift' model.",
    "random walk": "is close to a random walk: past changes say almost nothing about the next, "
    "so expect nothing to beat the last value ('naive').",
    "noise": "shows nothing to forecast beyond its mean: past values say almost nothing about "
    "the next, so expect nothing to beat the 'mean' model.",
    "constant": "is constant, so there is nothing to forecast but that value.",
    "too short": f"is too short to tell, which takes at least {SHORTEST} values.",
}


def as_text(title: str, figures: Statistics, width: int = 100) -> str:
    """Plain text, so that nothing in a user's names is taken for markup."""
    table = rows(figures)
    margin = max(len(label) for label, _ in table) + 2
    lines = [title, ""]
    for label, text in table:
        lines += textwrap.wrap(
            text, width, initial_indent=label.ljust(margin), subsequent_indent=" " * margin
        )
    lines += ["", *verdict_lines(figures, width)]
    return "\n".join(map(printable, lines))


def as_series(title: str, figures: Statistics) -> pd.Series[Any]:
    """The figures as values, labelled as pandas' own `describe` labels them."""
    first, last = local_times(figures.span, figures.timezone).tolist()
    values = {
        "series": figures.series,
        "count": figures.count,
        "gaps": figures.gaps,
        "zeros": figures.zeros,
        "first": first,
        "last": last,
        "mean": figures.mean,
        "std": figures.std,
        **dict(zip(("min", "25%", "50%", "75%", "max"), figures.quartiles, strict=True)),
        "seasons": figures.seasons or (1,),
        "seasons_found": figures.seasons_found or (1,),
        "cycle": figures.cycle,
        "trend_strength": figures.trend_strength,
        "seasonal_strength": figures.seasonal_strength,
        "kpss_p": figures.kpss_p,
        "adf_p": figures.adf_p,
        "kind": figures.kind,
        "verdict": verdict(figures),
    }
    return pd.Series(values, dtype=object, name=title)


def rows(figures: Statistics) -> list[tuple[str, str]]:
    """A label and a text for each figure that applies."""
    least, lower, median, upper, greatest = map(_number, figures.quartiles)
    roles = {"known": figures.known, "past": figures.past, "static": figures.static}
    strengths = figures.seasonal_strength.items()
    table = {
        "Series": _series(figures),
        "Count": f"{figures.count:,}" + _share(figures.zeros, figures.count, " ({} zeros)"),
        "Gaps": f"{figures.gaps:,}" + _share(figures.gaps, figures.count + figures.gaps, " ({})"),
        "Span": _span(figures),
        "Mean": _number(figures.mean),
        "Spread": f"standard deviation {_number(figures.std)}; from {least} to {greatest}",
        "Quartiles": f"{lower}; median {median}; {upper}",
        "Covariates": "; ".join(f"{k}: {', '.join(names)}" for k, names in roles.items() if names),
        "Seasons": _seasons(figures),
        "Cycle": figures.cycle and f"about {_cycle(figures.cycle, figures)}",
        "Trend strength": figures.tested and f"{figures.trend_strength:.2f}",
        "Seasonal strength": "; ".join(
            f"{s:.2f} at {length_text(p, figures)}" for p, s in strengths
        ),
        "Stationary": figures.tested and _stationarity(figures),
    }
    return [(label, str(text)) for label, text in table.items() if text]


def verdict(figures: Statistics) -> str:
    """Whether it can be forecast from its own past, in a few plain sentences."""
    whole = f"{figures.sampled}{' sampled' if figures.sampled < figures.series else ''} series"
    counts = ", ".join(f"{count} {KINDS[kind]}" for kind, count in figures.kinds.items())
    subject = f"Of {whole}: {counts}. The first kind"
    if len(figures.kinds) == 1:
        subject = "It" if figures.series == 1 else f"Each of the {whole}"
    sentences = [f"{subject} {VERDICTS[figures.kind].format(reason=_reason(figures))}"]
    if figures.kind != "constant" and 2 * figures.zeros > figures.count:
        sentences.append("Most values are zero, so a forecast gives a rate, not the timing.")
    if figures.kind in ("noise", "random walk", "drift") and (figures.known or figures.past):
        sentences.append("That leaves out the covariates, which may still help.")
    return " ".join(sentences)


def verdict_lines(figures: Statistics, width: int) -> list[str]:
    return textwrap.wrap(verdict(figures), width, break_on_hyphens=False)


def _reason(figures: Statistics) -> str:
    features = [f"a season of {length_text(period, figures)}" for period in figures.seasons_found]
    if figures.cycle:
        features.append(f"a cycle of about {_cycle(figures.cycle, figures)}")
    owner = "it" if figures.series == 1 else "the data"
    reasons = [f"{owner} has {' and '.join(features)}"] if features else []
    if figures.gain and figures.gain >= 0.01:
        reasons.append(
            f"one step ahead a small regression on past values has {min(figures.gain, 0.99):.0%} "
            "less squared error than the better of the mean and the last value"
        )
    return ", and ".join(reasons) or "its past holds a pattern"


def _series(figures: Statistics) -> str:
    if figures.series == 1:
        return "1"
    lengths = " to ".join(f"{n:,}" for n in sorted({figures.shortest, figures.longest}))
    return f"{figures.series:,}, of {lengths} steps each"


def _span(figures: Statistics) -> str:
    first, last = local_times(figures.span, figures.timezone).tolist()
    if isinstance(first, int):
        return f"{_step(figures, 1)[1]}s {first} to {last}"
    in_days = (figures.step_seconds or DAY) >= DAY
    text = f"{first.date()} to {last.date()}" if in_days else f"{first} to {last}"
    if figures.step_seconds:
        text += f", in steps of {length_text(1, figures)}"
    return text + (", closures left out" if _skips_closures(figures) else "")


def _seasons(figures: Statistics) -> str:
    used, found = (
        " and ".join(length_text(period, figures) for period in periods) or "none"
        for periods in (figures.seasons, figures.seasons_found)
    )
    same = set(figures.seasons) == set(figures.seasons_found)
    return used if same else f"{found} found in the whole history; a backtest uses {used}"


def _stationarity(figures: Statistics) -> str:
    aside = ", seasons aside" if figures.seasonal_strength else ""
    if figures.series > 1:
        unclear = figures.tested - figures.stationary - figures.not_stationary
        counts = f"{figures.stationary} yes, {figures.not_stationary} no, {unclear} unclear"
        return f"{counts}, by the KPSS and ADF tests{aside}"
    answer = "yes" if figures.stationary else "no" if figures.not_stationary else "unclear"
    # KPSS p-values come from a table that ends at 0.01 and 0.1.
    kpss = {0.01: "< 0.01", 0.1: "> 0.1"}.get(figures.kpss_p or 0, f"= {figures.kpss_p:.2f}")
    adf = "< 0.01" if (figures.adf_p or 0) < 0.01 else f"= {figures.adf_p:.2f}"
    return f"{answer}{aside} (KPSS p {kpss}, ADF p {adf})"


def length_text(steps: float, figures: Statistics) -> str:
    """Such as '12 months', or '48 steps (1 day)'."""
    count, unit = _step(figures, 1)
    if count == 1 and (unit != "day" or steps == 1 or not _skips_closures(figures)):
        return _counted(steps, unit)
    duration = _counted(*_step(figures, steps))
    if steps == 1:
        return duration
    return _counted(steps, "step") + ("" if _skips_closures(figures) else f" ({duration})")


def _skips_closures(figures: Statistics) -> bool:
    """Whether the clock leaves out weekends, nights or holidays."""
    seconds, yearly = figures.step_seconds or 0, figures.ticks_per_year or 0
    return 0 < seconds <= DAY and seconds * yearly < 0.95 * YEAR


def _step(figures: Statistics, steps: float) -> tuple[float, str]:
    """So many steps, in the largest unit that fits."""
    seconds, yearly = figures.step_seconds, figures.ticks_per_year
    if seconds is None:
        return steps, "year" if yearly else "step"
    if yearly and (12 / yearly).is_integer():
        amount, units = steps * 12 / yearly, CALENDAR_UNITS
    else:
        amount, units = steps * seconds, CLOCK_UNITS
    unit = next((unit for unit, size in units.items() if amount % size == 0), list(units)[-1])
    return amount / units[unit], unit


def _cycle(steps: float, figures: Statistics) -> str:
    yearly = figures.ticks_per_year
    if yearly and steps >= 1.5 * yearly:
        return _counted(float(f"{steps / yearly:.2g}"), "year")
    return length_text(float(f"{steps:.2g}") if steps < 10 else round(steps), figures)


def _counted(count: float, unit: str) -> str:
    return counted(int(count), unit) if count % 1 == 0 else f"{count:,g} {unit}s"


def _share(part: int, whole: int, form: str) -> str:
    return form.format(f"{part / whole:.1%}") if part >= whole / 1000 else ""


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:,.5g}"
