"""Rules of the source's layout that no linter checks."""

import re
from collections import Counter
from pathlib import Path

SOURCES = [
    path
    for root in ("core", "plugins")
    for path in (Path(__file__).parents[1] / root).rglob("*.py")
]


def test_a_class_name_means_one_thing():
    texts = (path.read_text(encoding="utf-8") for path in SOURCES)
    names = Counter(name for text in texts for name in re.findall(r"^class _?(\w+)", text, re.M))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_no_folder_has_over_fifteen_modules():
    folders = Counter(path.parent for path in SOURCES)
    assert [folder for folder, count in folders.items() if count > 15] == []
