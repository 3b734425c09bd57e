"""The step as users write it: pandas' old and new aliases, or words."""

import re
from dataclasses import dataclass
from typing import Literal

from forecast_bench.errors import InputError
from forecast_bench.timeindex.calendars import DAY, HOUR, MINUTE, SECOND, WEEK, WEEKDAYS
from forecast_bench.wording import quoted

Unit = Literal["time", "weekdays", "months", "half months"]

_SPELLINGS: tuple[tuple[str, Unit, int], ...] = (
    ("l millisecond", "time", 1000),
    ("s sec second secondly", "time", SECOND),
    ("t min minute minutely", "time", MINUTE),
    ("halfhourly", "time", 30 * MINUTE),
    ("h hr hour hourly", "time", HOUR),
    ("d day daily", "time", DAY),
    ("b bday weekday business businessday", "weekdays", DAY),
    ("w wk week weekly", "time", WEEK),
    ("fortnightly biweekly", "time", 2 * WEEK),
    ("sm sms sme semimonthly", "half months", 1),
    ("m ms me bm bms bme mo month monthly", "months", 1),
    ("q qs qe bq bqs bqe quarter quarterly", "months", 3),
    ("y ys ye a as year yearly annual annually", "months", 12),
)


@dataclass(frozen=True)
class Frequency:
    unit: Unit
    size: int  # microseconds, or months
    ends: bool = False  # merged periods are named by their last day
    weekday: int = 0  # the day that names a merged week


def parse_frequency(text: str) -> Frequency:
    days = [day[:3].lower() for day in WEEKDAYS]
    match = re.fullmatch(
        rf"(\d{{0,5}})([a-z]+?)({'|'.join(days)}|jan|dec)?", re.sub(r"[-_ ]", "", text.lower())
    )
    if match and not text.startswith("-") and (count := int(match[1] or 1)):
        word = match[2]
        if (match[1] and word == "m" and "m" in text) or (match[1] and "ms" in text):
            word = "min" if word == "m" else "l"  # 15m and 100ms, as opposed to 3M and 2MS
        for spellings, unit, size in _SPELLINGS:
            if {word, word.removesuffix("s")} & set(spellings.split()) and (
                count == 1 or unit in ("time", "months")
            ):
                weekly = match[3] in days
                ends = weekly or word in ("me", "qe", "ye", "sme")
                return Frequency(unit, count * size, ends, days.index(match[3]) if weekly else 0)
    raise InputError(
        f"--freq is {quoted(text)}; use a step such as 15min, H, D, B, W, M, Q, Y or 'observed'."
    )
