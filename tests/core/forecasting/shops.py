"""Daily sales whose season, promotion lift and price elasticity are known."""

import numpy as np
import pandas as pd

WEEK = np.array([1, 1, 1, 1, 1.1, 1.4, 0.7])
LIFT, ELASTICITY = 2.0, -2.0
READING = {"target": "sales", "known": ["promo", "price"]}


def shop(name="north", level=100, days=420, ahead=14, seed=0):
    """The last `ahead` rows hold the plan, and no sales."""
    random = np.random.default_rng([seed, *name.encode()])
    dates = pd.date_range("2022-02-01", periods=days + ahead)
    promo = (random.random(len(dates)) < 0.15).astype(float)
    price = random.choice([8.0, 9, 10, 10, 10, 11], len(dates))
    sales = level * WEEK[dates.day_of_week] * LIFT**promo * (price / 10) ** ELASTICITY
    sales *= np.exp(random.normal(0, 0.04, len(dates)))
    sales[days:] = np.nan
    return pd.DataFrame(
        {"shop": name, "date": dates, "sales": sales, "promo": promo, "price": price}
    )


def monthly(names=("north", "south"), months=60):
    dates = pd.date_range("2019-01-01", periods=months, freq="MS")
    time, random = np.arange(months), np.random.default_rng(0)
    return pd.concat(
        pd.DataFrame(
            {
                "month": dates,
                "shop": name,
                "sales": 50 * place
                + time
                + 20 * np.sin(time * np.pi / 6)
                + random.normal(size=months),
            }
        )
        for place, name in enumerate(names, 1)
    ).reset_index(drop=True)
