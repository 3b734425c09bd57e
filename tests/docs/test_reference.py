import re
import textwrap

import forecast_bench
import forecast_bench.testing
from tests.docs import reference


def test_the_reference_is_current():
    stale = reference.PAGE.read_text(encoding="utf-8") != reference.page()
    assert not stale, "run: python -m tests.docs.reference"


def test_the_reference_has_every_public_name():
    headings = set(re.findall(r"^### `(\w+)`", reference.page(), re.MULTILINE))
    for package in (forecast_bench, forecast_bench.testing):
        assert set(package.__all__) <= headings


def test_the_tutorial_quotes_the_example_as_it_is():
    tutorial = (reference.ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
    files = (reference.ROOT / "examples").rglob("*.py")
    example = "\n".join(path.read_text(encoding="utf-8") for path in files)
    excerpts = re.findall(r"^```py\n(.*?)^```", tutorial, re.MULTILINE | re.DOTALL)
    assert excerpts
    for excerpt in excerpts:
        assert excerpt in example or textwrap.indent(excerpt, "    ") in example
