"""Runs the manual's bash and python blocks, a page at a time, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLLOWED_FROM_A_WHEEL = ROOT / "docs" / "plugins.md"
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/**/*.md")) - {FOLLOWED_FROM_A_WHEEL})]
BLOCK = re.compile(
    r"^(<!-- full-size -->\n+)?```(bash|python)\n(.*?)^```", re.MULTILINE | re.DOTALL
)


def pages(full_size):
    """Each page that has blocks of that size, as one program."""
    for page in PAGES:
        blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
        if any(bool(marked) == full_size for marked, _, _ in blocks):
            steps = [
                as_python(kind, code) for marked, kind, code in blocks if full_size or not marked
            ]
            yield pytest.param("\n".join(steps), id=page.relative_to(ROOT).as_posix())


def as_python(kind, code):
    if kind == "python":
        return code
    return f"__import__('subprocess').run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"


def follow(program, **environment):
    Path("page.py").write_text(program, encoding="utf-8")
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "page.py"], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("program", list(pages(full_size=False)))
def test_the_manual_works(program):
    follow(program)


@pytest.mark.acceptance
@pytest.mark.parametrize("program", list(pages(full_size=True)))
def test_the_manual_works_at_full_size(program, shared):
    follow(program, FORECAST_BENCH_DATA=str(shared / "upstream"))


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
