"""Figures and lists as the reports write them."""

import math
from collections.abc import Sequence

ABSENT = "-"


def number(value: float) -> str:
    """Four significant digits."""
    if math.isnan(value):
        return ABSENT
    if 999.95 <= abs(value) < 1e7:
        return f"{value:,.0f}"
    if not value:
        return "0"
    return f"{value:#.4g}" if 1e-3 <= abs(value) < 1e7 else f"{value:.3e}"


def quantity(value: float) -> str:
    """As `number`, for a sentence: with no zeros at the end of its decimals."""
    text = number(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def ratio(value: float) -> str:
    return ABSENT if math.isnan(value) else f"{value:.2f}" if value < 99.995 else ">100"


def percent(share: float, decimals: int = 0) -> str:
    if math.isnan(share):
        return ABSENT
    return f"{100 * share:z.{decimals if abs(share) < 1 else 0}f}%"


def interval(low: float, high: float) -> str:
    """In percentage points; in tenths where whole ones would hide its width or an end's sign."""
    if math.isnan(low):
        return ABSENT
    if high < -0.995:
        return "<-99"
    narrow = 0 < high - low < 0.0095
    ends = [
        "<-99" if end < -0.995 else f"{100 * end:z.{int(narrow or 0 < abs(end) < 0.0095)}f}"
        for end in (low, high)
    ]
    return f"[{', '.join(ends)}]"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ABSENT
    if seconds < 0.9995:
        return f"{1000 * seconds:.0f}ms" if seconds >= 0.001 else "<1ms"
    if seconds >= 6000:
        return f"{seconds / 3600:.1f}h"
    return f"{seconds:.{int(seconds < 99.95)}f}s"


def p_value(p: float) -> str:
    return ABSENT if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def listing(names: Sequence[str], most: int = 6) -> str:
    """'a, b and c', or 'a, b and 9 more'."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
