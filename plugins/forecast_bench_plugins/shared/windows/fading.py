"""Levels and slopes of windows [window, time], the latest values counting most.

`inside` is 1 from a series' start on, and a weight falls by a factor of e over `span` steps.
"""

import numpy as np

from forecast_bench_plugins.shared.windows.inputs import Singles, ratio


def _fading(width: int, span: float) -> Singles:
    # The floor keeps products clear of denormal numbers, which are slow.
    time = np.arange(1 - width, 1, dtype=np.float32)
    kernel: Singles = np.exp(np.maximum(time / np.float32(span), -30))
    return kernel


def fading_mean(values: Singles, inside: Singles, span: float) -> Singles:
    kernel = _fading(values.shape[1], span)[:, None]
    mean: Singles = ratio((values * inside) @ kernel, inside @ kernel)
    return mean


def fading_slope(values: Singles, inside: Singles, span: float) -> Singles:
    """[window, 1], of a line fitted with fading weights."""
    time = np.arange(1 - values.shape[1], 1, dtype=np.float32)
    moments = _fading(len(time), span)[:, None] * time[:, None] ** np.arange(3, dtype=np.float32)
    total, first, second = (inside @ moments).T
    plain, timed = ((values * inside) @ moments[:, :2]).T
    slope: Singles = ratio(total * timed - first * plain, total * second - first * first)
    return slope[:, None]


def local_level(values: Singles, inside: Singles, rise: Singles) -> tuple[Singles, Singles]:
    """Exponential smoothing with drift, its rate found from how differences grow with the lag.

    A random walk's grow in proportion, and noise's not at all. The drift is the mean `rise`,
    shrunk as far as chance could explain it.
    """
    width = values.shape[1]
    lag = min(5, width - 1)
    near, far = (
        fading_mean(np.square(values[:, k:] - values[:, :-k] - k * rise), inside[:, :-k], width)
        for k in (1, lag)
    )
    count = np.maximum(inside.sum(axis=1, keepdims=True), 1)
    walk = np.clip((far - near) / max(lag - 1, 1) * (1 + 2 * lag / count), 0, near)
    walk = walk + (near - walk) * np.minimum(3 / count, 1)
    drift = 0.9 * rise * ratio(count * rise**2, count * rise**2 + walk + near / count)
    rate = np.clip(ratio(2 * walk, walk + np.sqrt(walk * np.abs(2 * near - walk))), 0.01, 0.99)
    ages = np.arange(width, dtype=np.float32)[::-1]
    kernel = np.exp(np.maximum(np.log1p(-rate) * ages, -30)) * inside
    total = (kernel * (values + drift * ages)).sum(axis=1, keepdims=True)
    return ratio(total, kernel.sum(axis=1, keepdims=True)), drift
