"""What a user may say about a file. Whatever is left out is inferred."""

import difflib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias, get_args

from forecast_bench.errors import InputError

Names: TypeAlias = str | Sequence[str] | None
Missing = Literal["gap", "zero"]
Aggregate = Literal["sum", "mean", "last"]
Layout = Literal["long", "columns", "rows"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Decimal = Literal[".", ","]

_CHOICES = {
    "missing": Missing,
    "aggregate": Aggregate,
    "layout": Layout,
    "date_order": DateOrder,
    "decimal": Decimal,
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Column names match in any letter case, and may be globs such as `sales_*`."""

    time: Names = None  # one column, a date and a time of day, or year, month and day
    target: Names = None  # several make one series a column
    id: Names = None  # "none" pools all rows into one series
    hierarchy: Names = None  # id columns to sum over, such as ["state/zone", "purpose"]
    freq: str | None = None  # such as "D", "15min" or "monthly"; "observed" leaves no gaps
    exchange: Names = None  # whose closed days are no steps, such as "XNYS"; or "none"
    returns: bool | None = None  # the target is prices, and becomes their log returns
    season: int | Sequence[int] | None = None
    known: Names = None
    past: Names = None
    static: Names = None
    missing: Missing | None = None
    na_values: Names = None  # codes for a missing value, such as "-9999"; or "none"
    aggregate: Aggregate | None = None
    layout: Layout | None = None
    date_order: DateOrder | None = None
    decimal: Decimal | None = None
    timezone: str | None = None
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, kind in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *get_args(kind)):
                choices = ", ".join(map(repr, get_args(kind)))
                raise InputError(f"--{name.replace('_', '-')} is {value!r}; use one of {choices}.")
        if self.returns not in (None, True, False):
            raise InputError(f"'returns' is {self.returns!r}; give True or False.")
        if not all(hasattr(season, "__index__") and season >= 1 for season in self.seasons):
            raise InputError(f"--season is {self.season!r}; give whole numbers of steps, from 1.")

    @property
    def quantity(self) -> str:
        """The target's name, if all series share one."""
        names = as_names(self.target)
        return names[0] if len(names) == 1 and "*" not in names[0] else ""

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any], caller: Callable[..., object]) -> Self:
        """From the keywords that `caller` did not take itself."""
        for name in keywords:
            if name not in cls.__annotations__:
                own = inspect.signature(caller).parameters.values()
                known = [*(p.name for p in own if p.kind != p.VAR_KEYWORD), *cls.__annotations__]
                close = difflib.get_close_matches(name.lower().removesuffix("_col"), known, n=1)
                hint = f"did you mean '{close[0]}'?" if close else f"there are {', '.join(known)}."
                raise InputError(f"fb.{caller.__name__} has no keyword {name!r}; {hint}")
        return cls(**keywords)

    @property
    def needs_a_file(self) -> bool:
        """Whether any option is given that a registered dataset cannot take."""
        return replace(self, season=None, returns=None) != ReadOptions()

    @property
    def pooled(self) -> bool:
        return as_names(self.id) == ("none",)

    @property
    def chains(self) -> list[list[str]]:
        """The columns of each entry of `hierarchy`, from the top down."""
        return [[name.strip() for name in one.split("/")] for one in as_names(self.hierarchy)]

    def with_hierarchy_ids(self) -> Self:
        named = [name for chain in self.chains for name in chain]
        if len({name.casefold() for name in named if name}) < len(named):
            raise InputError("--hierarchy must name each column once, as in state/zone.")
        others = [
            name for name in as_names(self.id) if name.casefold() not in map(str.casefold, named)
        ]
        return replace(self, id=(*named, *others)) if named else self

    @property
    def seasons(self) -> tuple[int, ...]:
        if isinstance(self.season, Sequence):
            return tuple(dict.fromkeys(self.season))
        return () if self.season is None else (self.season,)


def as_names(names: Names) -> tuple[str, ...]:
    if names is None:
        return ()
    return (str(names),) if isinstance(names, str | int | float) else tuple(map(str, names))
