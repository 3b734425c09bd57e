import shutil
from pathlib import Path

import pytest

PATIENCE = 60_000  # milliseconds


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    found = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not found:
        pytest.skip("needs Chromium on the PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser):
    """Opens a file with the network off. Any complaint or request of the page fails the test."""
    complaints, contexts = [], []

    def open_page(path, choices="", **settings):
        contexts.append(browser.new_context(offline=True, **settings))
        page, address = contexts[-1].new_page(), Path(path).resolve().as_uri()
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda r: r.url.split("#")[0] == address or complaints.append(r.url))
        page.goto(address + choices)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []
