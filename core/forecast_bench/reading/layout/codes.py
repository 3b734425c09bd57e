"""Numbers such as -9999 that stand for a missing value."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forecast_bench.arrays import Floats
from forecast_bench.errors import InputError, notices
from forecast_bench.reading.layout.observations import Observations
from forecast_bench.reading.options import as_names
from forecast_bench.reading.table import Codes
from forecast_bench.wording import counted

# A field filled with one digit, the limits of whole numbers, and the fill values of NetCDF files.
_FILLED = [
    f"{d * w}.{d * f}" for d in "789" for w in range(1, 11) for f in range(5) if d == "9" or w > 2
]
_SIZES = np.array(
    [*_FILLED, 2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1, 1e20, 1e30, 9.96921e36],
    float,
)
_SIZES = np.append(_SIZES, _SIZES[(_SIZES < 1e4) | (_SIZES > 1e19)].astype(np.float32))
_CODES = np.append(-_SIZES, _SIZES[_SIZES >= 99])
_LONG = 777  # a shorter code is often a real amount
_FAR_BELOW, _FAR_ABOVE = 2, 5  # times any other value of the series


def without_codes(rows: Observations) -> Observations:
    """Make gaps of the codes that the user names, else of those that lie far outside the data."""
    given, used = as_names(rows.options.na_values), set()
    try:
        named = np.array([code for code in given if code != "none"], dtype=np.float64)
    except ValueError:
        raise InputError("--na-values takes numbers, such as -9999, or 'none'.") from None

    def cleaned(values: Floats, about: str) -> Floats:
        codes = named if given else _far_codes(values, rows.series, rows.adds_up)
        if not len(codes):
            return values
        absent = np.isin(values, codes)
        if not given:
            used.update(texts := list(map(str, codes.tolist())))
            notices.warning(
                f"{about}: {' or '.join(text.removesuffix('.0') for text in texts)} is read as a "
                f"gap in {counted(absent.sum(), 'row')}, since it lies far outside the data; "
                "give --na-values none if it is a real value."
            )
        return np.where(absent, np.nan, values)

    values = cleaned(rows.values, rows.about("target"))
    covariates = {
        name: replace(one, cells=pd.Series(cleaned(one.cells.to_numpy(), f"Column {name!r}")))
        for name, one in rows.covariates.items()
        if one.cells.dtype.kind == "f" and one.role != "static"
    }
    options = replace(rows.options, na_values=given or tuple(sorted(used)) or None)
    return replace(
        rows, values=values, covariates={**rows.covariates, **covariates}, options=options
    )


def _far_codes(values: Floats, series: Codes, money: bool) -> Floats:
    """A code must lie far outside its own series in most of the rows that hold it."""
    if not np.isin(_extremes(values, series), _CODES).any():
        return np.empty(0)
    suspect = pd.Series(values, copy=False).isin(_CODES).to_numpy()
    low, high = _extremes(np.where(suspect, np.nan, values), series)[:, series[suspect]]
    codes = values[suspect]
    below = ~(codes >= _FAR_BELOW * np.minimum(low, 0))  # also where there is nothing else
    above = codes > _FAR_ABOVE * np.maximum(high, -low)
    # A short code must be clear of the series' range, and of a measurement rather than a count.
    short = np.where(codes < 0, low - codes > high - low, (codes % 1 > 0) & (high > low)) & (
        not money
    )
    far = np.where(codes < 0, below, above & (high > low)) & (short | (np.abs(codes) >= _LONG))
    shares = pd.Series(far).groupby(codes).mean()
    return np.asarray(shares.index[shares > 0.5])


def _extremes(values: Floats, series: Codes) -> Floats:
    """[lowest or highest, series]"""
    if (series[1:] >= series[:-1]).all():
        heads = series.searchsorted(np.arange(series[-1] + 1, dtype=series.dtype))
        return np.array([np.fmin.reduceat(values, heads), np.fmax.reduceat(values, heads)])
    extremes = np.full((2, series.max() + 1), np.nan)
    np.fmin.at(extremes[0], series, values)
    np.fmax.at(extremes[1], series, values)
    return extremes
