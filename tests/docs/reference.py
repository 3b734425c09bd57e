"""Writes docs/reference.md from the source: python -m tests.docs.reference"""

import ast
import textwrap
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "reference.md"
PACKAGE = ROOT / "core" / "forecast_bench"
INTRODUCTION = """\
# Python reference

Import each name from `forecast_bench`, and those under [Testing](#testing) from
`forecast_bench.testing`. Any other module is private. Comments such as `[series, horizon]` give an
array's axes. This page is made from the source by `python -m tests.docs.reference`.
"""
# Each section, with the modules whose names it holds.
SECTIONS = {
    "Running": ("api", "report"),
    "Data": ("catalogue", "reading", "dataset", "panel", "arrays"),
    "Models": ("model", "pipeline"),
    "Steps": ("step",),
    "Intervals and ensembles": ("backtest",),
    "Hierarchies": ("hierarchies",),
    "Metrics": ("metric",),
    "Suites": ("suites",),
    "Registration": ("hookspecs", "records"),
    "Errors and notices": ("errors",),
    "Testing": ("testing",),
}


def public_names():
    """Each name, with the file that defines it."""
    for folder in (PACKAGE, PACKAGE / "testing"):
        for node in ast.parse((folder / "__init__.pyi").read_text(encoding="utf-8")).body:
            path = folder.joinpath(*node.module.split(".")).with_suffix(".py")
            yield from ((alias.name, path) for alias in node.names)


class Module:
    def __init__(self, path):
        text = path.read_text(encoding="utf-8")
        self.lines, self.tree = text.splitlines(), ast.parse(text)
        self.nodes = {name: node for node in self.tree.body if (name := _defined(node))}

    def entry(self, name):
        node = self.nodes[name]
        return f"### `{name}`\n\n{self.docstring(node)}\n\n```py\n{self.outline(node)}\n```\n"

    def docstring(self, node):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            return ast.get_docstring(node) or ast.get_docstring(self.tree)
        after = self.tree.body[self.tree.body.index(node) + 1 :]
        return (after and _text(after[0])) or ast.get_docstring(self.tree)

    def outline(self, node):
        if not isinstance(node, ast.ClassDef):
            return self.head(node)
        bases = [self.nodes[base.id] for base in node.bases if getattr(base, "id", 0) in self.nodes]
        members = [one for owner in (*bases, node) for one in owner.body if _is_public(one)]
        fields = [self.head(one) for one in members if not isinstance(one, ast.FunctionDef)]
        methods = {
            one.name: self.method(one) for one in members if isinstance(one, ast.FunctionDef)
        }
        head = f"class {node.name}:" if bases else self.head(node)
        body = "\n".join([*fields, *methods.values()]).lstrip("\n")
        return f"{head}\n{body}" if body else f"{head} ..."

    def head(self, node):
        """Its lines up to the body, with their comments."""
        end = node.end_lineno
        if body := getattr(node, "body", None):
            starts = [one.lineno for one in (body[0], *getattr(body[0], "decorator_list", ()))]
            end = max(min(starts) - 1, node.lineno)
        lines = self.lines[node.lineno - 1 : end]
        text = "\n".join(line for line in lines if not line.strip().startswith("#")).rstrip()
        return f"{text} ..." if isinstance(node, ast.FunctionDef) and text.endswith(":") else text

    def method(self, node):
        marks = [ast.unparse(one).replace("cached_", "") for one in node.decorator_list]
        head = "".join(f"    @{mark}\n" for mark in marks) + self.head(node)
        if docstring := ast.get_docstring(node):
            closing = "\n" * ("\n" in docstring) + '"""'
            head = head.removesuffix(" ...") + textwrap.indent(
                f'\n"""{docstring}{closing}', " " * 8
            )
        return f"\n{head}"


def _defined(node):
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return getattr(node, "name", None) or getattr(target, "id", None)


def _text(node):
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return node.value.value if is_text else None


def _is_public(node):
    name = _defined(node) or "_"
    return not name.startswith("_") or name in ("__init__", "__len__")


def page():
    section_of = {part: title for title, parts in SECTIONS.items() for part in parts}
    entries = defaultdict(list)
    for name, path in public_names():
        module, part = Module(path), path.relative_to(PACKAGE).with_suffix("").parts[0]
        place = SECTIONS[section_of[part]].index(part), path, module.nodes[name].lineno
        entries[section_of[part]].append((place, name, module.entry(name)))
    contents = ["| Section | Names |", "|---|---|"]
    body = []
    for title in SECTIONS:
        _, names, texts = zip(*sorted(entries[title]), strict=True)
        anchor = title.lower().replace(" ", "-")
        contents.append(f"| [{title}](#{anchor}) | {', '.join(f'`{name}`' for name in names)} |")
        body += [f"## {title}\n", *texts]
    return "\n".join([INTRODUCTION, *contents, "", *body])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
