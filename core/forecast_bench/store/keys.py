"""Content addresses: equal inputs give equal keys, on any machine."""

import hashlib

import numpy as np

from forecast_bench.panel import Panel


def key_of(*parts: object) -> str:
    """A hash of arrays, and of anything else by its `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr((part.dtype.str, part.shape)).encode())
            digest.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            digest.update(repr(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:32]


def key_of_panel(panel: Panel) -> str:
    layout = (panel.offsets, panel.ids, panel.rows, panel.clock, panel.starts, panel.dated)
    covariates = (panel.past, panel.known, panel.static)
    return key_of(panel.values, *layout, *(key_of(c.names, c.values) for c in covariates))
