"""Charts as files that need no network."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from forecast_bench.reading.paths import AnyPath
from forecast_bench.report.charts.theme import (
    DARK,
    FONT,
    LIGHT,
    ON_A_PAGE,
    Chart,
    Row,
    configuration,
    themed,
)
from forecast_bench.report.html.markup import render
from forecast_bench.report.output import CHART_SUFFIXES, check_output, replacing

_RENDERER = """
import json, sys, vl_convert
function, arguments = json.load(sys.stdin)
made = getattr(vl_convert, function)(**arguments)
sys.stdout.buffer.write(made.encode() if isinstance(made, str) else made)
"""


def save_chart(chart: Chart, path: AnyPath) -> None:
    """Write a .png, .svg, .pdf or interactive .html file, in the shared theme."""
    check_output(path, CHART_SUFFIXES)
    spec = themed(chart).to_dict(validate=False)
    with replacing(path) as partial:
        match partial.suffix.lower():
            case ".png":
                content = _convert("vegalite_to_png", {"vl_spec": spec, "scale": 2})
            case ".svg" | ".pdf" as suffix:
                content = _convert(f"vegalite_to_{suffix[1:]}", {"vl_spec": spec})
            case _:
                content = as_html("chart.html", {"spec": spec}, title=Path(path).stem).encode()
        partial.write_bytes(content)


def as_html(template: str, data: Row, **values: object) -> str:
    """A page with charts. Its script is given `data`, and the theme as `config`."""
    shared = {"light": LIGHT, "dark": DARK, "font": FONT, "vega": vega_script()}
    data = data | {"config": configuration(ON_A_PAGE)}
    return render(template, data=data, made=datetime.now(UTC), **shared, **values)


@cache
def vega_script() -> str:
    """Vega, Vega-Lite and `vegaEmbed`, to stand inside a <script> element."""
    script = _convert("javascript_bundle", {"snippet": None}).decode()
    return script.replace("</script", r"<\/script")


def _convert(function: str, arguments: Row) -> bytes:
    """Call vl-convert in a process of its own.

    Its JavaScript engine reserves gigabytes of address space, and aborts if it cannot have them.
    """
    request = json.dumps([function, arguments]).encode()
    command = [sys.executable, "-P", "-c", _RENDERER]
    done = subprocess.run(command, input=request, capture_output=True, check=False)
    if done.returncode == 1:  # a Python exception
        raise OSError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    if done.returncode:
        raise OSError("drawing the chart crashed, as it does under a low `ulimit -v`")
    return done.stdout
