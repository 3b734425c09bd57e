"""Each table format read back, with ids as text."""

import json
from pathlib import Path

import pandas as pd


def read_back(path, *text_columns):
    as_text = {
        "dtype": dict.fromkeys(text_columns, str),
        "keep_default_na": False,
        "na_values": [""],
    }
    match Path(path).suffix:
        case ".csv":
            return pd.read_csv(path, **as_text)
        case ".tsv":
            return pd.read_csv(path, sep="\t", **as_text)
        case ".xlsx":
            return pd.read_excel(path, engine="calamine", **as_text)
        case ".json":
            frame = pd.DataFrame(json.loads(Path(path).read_text(encoding="utf-8")))
        case _:
            frame = pd.read_parquet(path)
    return frame.assign(**{name: frame[name].map(str) for name in text_columns})
