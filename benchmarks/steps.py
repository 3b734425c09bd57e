"""How much the default steps change a model's scores, on windows before the official ones.

Usage: python -m benchmarks.steps [MODEL]
"""

import logging
import sys
from dataclasses import replace

import forecast_bench as fb
from forecast_bench.registry import Registry


def main(model="theta"):
    logging.disable(logging.WARNING)
    for source in ("m3", "tourism"):
        for period in ("yearly", "quarterly", "monthly"):
            record = Registry().datasets[f"{source}-{period}"]
            data = record.load()(**record.parameters)
            data = replace(data, panel=data.panel.until(data.panel.lengths - data.windows.horizon))
            rows = [
                fb.run(model, data=data, plain=plain, jobs=1, cache=False, progress=False)
                .scores.set_index("model")
                .loc[model]
                for plain in (True, False)
            ]
            figures = " | ".join(f"{row[name]:.3f}" for name in ("mase", "sql") for row in rows)
            print(f"| `{record.name}` | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
