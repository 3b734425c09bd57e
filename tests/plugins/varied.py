"""Seeded monthly series of the kinds that break forecasters, and healthy ones beside them."""

import numpy as np
import pandas as pd


def healthy(rng, n):
    wave = rng.uniform(0.05, 0.25) * np.sin(2 * np.pi * (np.arange(n) / 12 + rng.random()))
    return 100 * (1 + wave + rng.normal(0, 0.01, n).cumsum() + rng.normal(0, 0.04, n))


def _since(rng, n):
    """True from some point on, most often a late one."""
    return np.arange(n) >= n - np.ceil(0.7 * n * rng.random() ** 2)


def step(rng, n):
    noise = rng.choice([0, 0.001, 0.03]) * rng.normal(size=n)
    return 19.99 * np.where(_since(rng, n), rng.choice([0.05, 0.8, 1.25, 5, 100]), 1) * (1 + noise)


def launch(rng, n):
    before = rng.choice([0, 0.01, 1]) * (rng.random(n) < rng.choice([0.03, 1])) * rng.random(n)
    live = _since(rng, n)
    ramp = np.minimum(live.cumsum() / rng.integers(1, 8), 1)
    return np.where(live, 3 * healthy(rng, n) * ramp, before)


def spikes(rng, n):
    rare = rng.random(n) < rng.choice([0.02, 0.1, 0.3])
    return rng.choice([0, 1e-6, 0.01, 1]) * healthy(rng, n) + rare * rng.lognormal(6, 1, n)


def near_zero(rng, n):
    wave = np.maximum(np.sin(2 * np.pi * (np.arange(n) / 12 + rng.random())), 0) ** 2
    troughs = 10 ** rng.uniform(-8, 0) * rng.lognormal(0, rng.choice([0.1, 2]), n)
    return 100 * wave * rng.lognormal(0, 0.2, n) + troughs


def s_curve(rng, n):
    curve = 1 / (1 + np.exp((rng.uniform(0.3, 1) * n - np.arange(n)) / rng.uniform(1, 8)))
    return 100 * (curve if rng.random() < 0.7 else 1 - curve) * rng.lognormal(0, 0.02, n)


def constant(rng, n):
    return np.full(n, rng.choice([0, 0.1, -3, 19.99, 1e9]))


def very_short(rng, n):
    return rng.choice([healthy, step, launch, spikes])(rng, rng.integers(1, 9))


WILD = (step, launch, spikes, near_zero, s_curve, constant, very_short)


def wild_series(count, seed, lengths=(14, 90)):
    """By id, each kind in turn, in units from a thousandth to a million."""
    rng, kinds = np.random.default_rng(seed), np.resize(WILD, count)
    return {
        f"{kind.__name__}-{index}": kind(rng, rng.integers(*lengths)) * 10.0 ** rng.integers(-3, 7)
        for index, kind in enumerate(kinds)
    }


def table_of(series):
    """They all end in the same month."""
    months = pd.date_range(end="2024-12-01", periods=max(map(len, series.values())), freq="MS")
    return pd.DataFrame(
        {
            "unique_id": np.repeat(list(series), [len(y) for y in series.values()]),
            "ds": np.concatenate([months[-len(y) :] for y in series.values()]),
            "y": np.concatenate(list(series.values())),
        }
    )
