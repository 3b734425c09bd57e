"""Small pieces of the reader's messages."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def quoted(cell: object, width: int = 60) -> str:
    """A user's text made safe for a terminal, and short."""
    text = str(cell)
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def listed(cells: Sequence[object] | np.ndarray[Any, Any], most: int = 5) -> str:
    more = f" and {len(cells) - most:,} more" if len(cells) > most else ""
    return ", ".join(map(quoted, cells[:most])) + more


def counted(count: int | np.integer[Any], noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('s') else 's'}"


def stamp_text(stamp: Any) -> str:
    if not isinstance(stamp, np.datetime64):
        return str(stamp)
    text = str(np.datetime_as_string(stamp, unit="auto")).replace("T", " ")
    return text if len(text) >= 10 else str(stamp.astype("datetime64[D]"))
