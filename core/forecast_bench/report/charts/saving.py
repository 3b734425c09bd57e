"""Charts as files that need no network."""

from pathlib import Path

import vl_convert

from forecast_bench.reading.paths import AnyPath
from forecast_bench.report.charts.theme import Chart, themed
from forecast_bench.report.markup import render
from forecast_bench.report.output import check_output, replacing

CHART_SUFFIXES = (".png", ".svg", ".html")


def save_chart(chart: Chart, path: AnyPath) -> None:
    """Write a .png, .svg or interactive .html file, in the shared theme."""
    check_output(path, CHART_SUFFIXES)
    spec = themed(chart).to_dict(validate=False)
    with replacing(path) as draft:
        match draft.suffix.lower():
            case ".png":
                content = vl_convert.vegalite_to_png(spec, scale=2)
            case ".svg":
                content = vl_convert.vegalite_to_svg(spec).encode()
            case _:
                title = Path(path).stem
                content = render("chart.html", title=title, spec=spec, vega=vega_script()).encode()
        draft.write_bytes(content)


def vega_script() -> str:
    """Vega, Vega-Lite and `vegaEmbed`, to stand inside a <script> element."""
    return vl_convert.javascript_bundle(None).replace("</script", r"<\/script")  # type: ignore[arg-type]
