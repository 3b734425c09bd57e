import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.evaluations import BASELINE, Experiment, walks

HOSTILE = r"[a]*_b&c%#$^~{\input{/etc/hostname}<|>--'`\""
FOREIGN = "Łódź ąþ 東京 😀\n\udcff"
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")


def compiled(name):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-recorder", name]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert Path(name).with_suffix(".pdf").stat().st_size > 1000
    return done.stdout


def rows(text):
    return [line.removesuffix(r" \\").split(" & ") for line in text.splitlines() if " & " in line]


def test_the_best_and_those_tied_with_it_are_marked_on_each_dataset():
    experiment = Experiment(walks("a", windows=200), walks("b", windows=200), walks("c"))
    experiment.enter(BASELINE, 2).enter("good", 1).enter("close", 1.01, on=["a"])
    result = experiment.enter("close", 5, on=["b"]).fail("close", on=["c"]).result
    result.save("board.tex")
    text = Path("board.tex").read_text()
    header, *body = rows(text)[4:]
    cells = {(row[0], name): cell for row in body for name, cell in zip(header, row, strict=True)}
    for found in (
        result.significance.dropna(subset="error").fillna({"among_best": False}).itertuples()
    ):
        mark, figure = re.fullmatch(
            r"(\\\w+)?\{?([\d.]+)\}?", cells[found.model, found.dataset]
        ).groups()
        assert float(figure) == pytest.approx(found.error, rel=1e-3)
        is_best = found.error == result.errors.loc[found.dataset].min()
        assert mark == (r"\best" if is_best else r"\tied" if found.among_best else None)
    assert sum(r"\tied" in cell for cell in cells.values()) == 1
    assert cells["close", "c"] == "failed"
    assert r"close$^\dagger$" in text


@needs_tex
def test_it_compiles_alone_and_in_a_paper_whatever_the_names():
    experiment = Experiment(walks(HOSTILE, windows=30), walks(FOREIGN[:-1], windows=30))
    experiment.enter(BASELINE, 1).enter(HOSTILE, 0.5).fail(FOREIGN[:-1], cause=FOREIGN + HOSTILE)
    experiment.result.save("board.tex")
    compiled("board.tex")
    assert "/etc/hostname" not in Path("board.fls").read_text()
    Experiment(walks(HOSTILE + FOREIGN[:-1])).enter(BASELINE, 1).result.save("caption.tex")
    compiled("caption.tex")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\input{board}\typeout{the paper goes on}\end{document}"
    )
    assert "the paper goes on" in compiled("paper.tex")


@needs_tex
def test_many_datasets_are_split_to_fit_the_page():
    names = [f"tourism-{'q' * (n % 9)}{n}" for n in range(17)]
    experiment = Experiment(*(walks(name) for name in names)).enter(BASELINE, 1)
    experiment.enter("lstm(base='blend')", 0.5).enter("mean", 30).result.save("board.tex")
    headers = [row[1:] for row in rows(Path("board.tex").read_text()) if row[0] == "model"]
    assert [name for header in headers[1:] for name in header] == names
    assert "Overfull" not in compiled("board.tex")
