"""Makes the README's two pictures from a store: python -m benchmarks.pictures [STORE]"""

import shutil
import sys
import tempfile
from html import escape
from pathlib import Path

from playwright.sync_api import sync_playwright

import forecast_bench as fb
from forecast_bench.report.board.terminal import lines

IMAGES = Path(__file__).parents[1] / "docs" / "images"
TERMINAL = """<body style="margin: 0; width: max-content">
<pre style="margin: 0; padding: 18px 22px; border-radius: 10px; background: #161b23; color: #e6eaf0;
font: 13px/1.35 'DejaVu Sans Mono', Menlo, Consolas, monospace">{}</pre>"""
STYLES = {"bold": "font-weight: bold", "dim": "color: #9aa5b5", "cyan": "color: #6aa6ff", "": ""}


def terminal(result: fb.Result) -> str:
    """The output at 80 columns, as HTML."""
    shown = [("$ forecast-bench leaderboard", "dim")]
    shown += ((line.plain, str(line.style)) for line in lines(result.board, 80))
    spans = (f'<span style="{STYLES[style]}">{escape(text)}</span>' for text, style in shown)
    return TERMINAL.format("\n".join(spans))


def main(store: str | None = None) -> None:
    result = fb.leaderboard(store=store)
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.set_content(terminal(result))
        page.locator("pre").screenshot(path=IMAGES / "terminal.png", omit_background=True)
        result.save(report := Path(folder, "report.html"))
        page.goto(report.as_uri())
        page.wait_for_selector("#calibration-chart svg")
        page.wait_for_selector("#forecast-chart svg")
        foot = page.evaluate("document.getElementById('ranking').getBoundingClientRect().bottom")
        page.screenshot(
            path=IMAGES / "report.png",
            full_page=True,
            clip={"x": 0, "y": 0, "width": 1200, "height": foot + 24},
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
