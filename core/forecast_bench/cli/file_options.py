"""The flags that say how to read a file, shared by every command that takes one."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from forecast_bench.cli.options import flag
from forecast_bench.reading.options import ReadOptions

_flag = partial(flag, "Reading a file (each is inferred when left out)")


@dataclass
class FileFlags:
    time: Annotated[
        list[str] | None,
        _flag("--time", "COLUMN", "The time column. Repeat for parts, such as date and hour."),
    ] = None
    target: Annotated[
        list[str] | None,
        _flag("--target", "COLUMN", "What to forecast. Repeatable; globs allowed."),
    ] = None
    id: Annotated[
        list[str] | None,
        _flag("--id", "COLUMN", "What tells series apart. Repeatable; 'none' pools all rows."),
    ] = None
    hierarchy: Annotated[
        list[str] | None,
        _flag("--hierarchy", "A/B", "Forecast the totals too. Slashes nest; repeats cross."),
    ] = None
    freq: Annotated[
        str | None, _flag("--freq", "STEP", "The step, such as 15min, H, D, B, W, M, Q or Y.")
    ] = None
    exchange: Annotated[
        list[str] | None,
        _flag("--exchange", "CODE", "Whose closed days are no steps, such as XNYS; or 'none'."),
    ] = None
    returns: Annotated[
        bool | None, _flag("--returns", None, "Make the log returns of these prices the target.")
    ] = None
    season: Annotated[
        list[int] | None, _flag("--season", "STEPS", "A season's length. Repeatable, main first.")
    ] = None
    known: Annotated[
        list[str] | None, _flag("--known", "COLUMN", "A covariate known in advance. Repeatable.")
    ] = None
    past: Annotated[
        list[str] | None, _flag("--past", "COLUMN", "A covariate seen only so far. Repeatable.")
    ] = None
    static: Annotated[
        list[str] | None, _flag("--static", "COLUMN", "A covariate fixed for a series. Repeatable.")
    ] = None
    missing: Annotated[str | None, _flag("--missing", "gap|zero", "What an absent row means.")] = (
        None
    )
    na_values: Annotated[
        list[str] | None,
        _flag("--na-values", "CODE", "A number that means no value. Repeatable; or 'none'."),
    ] = None
    aggregate: Annotated[
        str | None, _flag("--aggregate", "sum|mean|last", "How to merge rows of one period.")
    ] = None
    layout: Annotated[
        str | None,
        _flag("--layout", "long|columns|rows", "One target, a column a series, or a row a series."),
    ] = None
    date_order: Annotated[
        str | None, _flag("--date-order", "dmy|mdy|ymd", "How to read a date such as 01/02/2024.")
    ] = None
    decimal: Annotated[str | None, _flag("--decimal", ".|,", "The decimal mark.")] = None
    timezone: Annotated[
        str | None, _flag("--timezone", "ZONE", "The stamps' zone, such as Europe/Berlin.")
    ] = None
    sheet: Annotated[str | None, _flag("--sheet", "NAME", "The sheet of a workbook.")] = None
    separator: Annotated[
        str | None, _flag("--separator", "MARK", "What lies between cells, or 'tab' or 'space'.")
    ] = None
    encoding: Annotated[
        str | None, _flag("--encoding", "NAME", "The text's encoding, such as cp1252.")
    ] = None

    def options(self) -> ReadOptions:
        return ReadOptions(**{name: value for name, value in vars(self).items() if value != []})
