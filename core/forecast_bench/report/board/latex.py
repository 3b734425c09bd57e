"""The board as booktabs tables. Users' text stays text, and compiles with any engine."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from forecast_bench.errors import printable
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.findings import Findings
from forecast_bench.report.board import tables
from forecast_bench.report.board.notes import notes
from forecast_bench.report.board.phrases import number
from forecast_bench.report.board.suite import suite_tables
from forecast_bench.report.board.tables import SEEN, STOOD_IN, Column

WIDEST = 76  # characters in a row, at \small on an article's line
PADDING = 3  # between two columns, in characters

# Once a document has begun, LaTeX makes \@nodocument a \relax.
_OPENING = r"""% Needs \usepackage{booktabs}. \input this file in a paper, or compile it alone.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\boardend{}\else
\documentclass{article}\usepackage{booktabs}\def\boardend{\end{document}}\begin{document}\fi
\providecommand{\best}[1]{\textbf{#1}}
\providecommand{\tied}[1]{\underline{#1}}
% pdfLaTeX stops at a character that it has no font for, so it prints the character's number.
\providecommand{\boardchar}[2]{\ifdefined\Umathcode#1\else[U+#2]\fi}"""
_SPELLED = {
    **{mark: "\\" + mark for mark in "{}$&#%_"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # after \\ or a rule, these begin an argument
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"'": r"\textquotesingle{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"},
    **{letter: letter for letter in "ßæÆøØœŒłŁı¡¿€£¥§°±×–—‘’“”…"},  # noqa: RUF001
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_MARKS = {STOOD_IN: r"$^\dagger$", SEEN: r"$^\ddagger$"}


def as_latex(board: Board) -> str:
    remarks = [f"% {printable(note)}" for note in notes(board)]
    blocks = [
        _OPENING,
        *_suite(board),
        _leaderboard(board),
        *_errors(board),
        "\n".join(remarks),
        r"\boardend",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _suite(board: Board) -> Iterator[str]:
    """Each table may go into a paper alone, so each has the credits."""
    for table in (found := suite_tables(board)):
        names, *others = table.columns
        columns = [Column(one.heading, [*map(_figure, one.cells)]) for one in others]
        caption = " ".join(map(_text, [f"{table.title}.", *found[-1].legend]))
        yield _table(caption, [*map(_text, names.cells)], columns)


def _leaderboard(board: Board) -> str:
    table, names, marks = tables.leaderboard(board), [], ""
    for standing in board.standings:
        marks += (own := tables.marks(board, standing))
        name = _marked(_text(standing.model), standing.model, board.overall)
        names.append(name + "".join(_MARKS.get(mark, "") for mark in own))
    columns = [Column(one.heading, [*map(_figure, one.cells)]) for one in table.columns[1:]]
    legend = [line.rstrip(".") + "." for line in table.legend if line[0] not in tables.MARKS]
    caption = [_text(table.title) + ".", _key([board.overall], marks)]
    caption += (_text(line[0].upper() + line[1:]) for line in legend)
    return _table(" ".join(caption), names, columns)


def _errors(board: Board) -> Iterator[str]:
    """For several datasets: a column each, in as many tables as the page's width takes."""
    grid = board.grid
    if len(grid.datasets) == 1:
        return
    models = [grid.models[at] for at in board.order]
    blocks: list[list[int]] = []
    room = 0
    for row in range(len(grid.datasets)):
        width = PADDING + max(map(len, [_heading(board, row), *map(number, grid.errors[row])]))
        if width > room:
            blocks.append([])
            room = WIDEST - max(map(len, models))
        blocks[-1].append(row)
        room -= width
    for place, block in enumerate(blocks, 1):
        columns = [
            Column(_heading(board, r), [_error(board, r, at) for at in board.order]) for r in block
        ]
        findings = [board.findings[grid.datasets[row]] for row in block]
        cells = "".join(cell for column in columns for cell in column.cells)
        marks = "".join(mark for mark, shown in _MARKS.items() if shown in cells)
        part = f" ({place} of {len(blocks)})" * (len(blocks) > 1)
        title = _text(f"{tables.metric_names(grid)} on each dataset{part}; lower is better.")
        yield _table(f"{title} {_key(findings, marks)}", [*map(_text, models)], columns)


def _heading(board: Board, row: int) -> str:
    grid = board.grid
    usual = max(grid.metrics, key=grid.metrics.count)
    return grid.datasets[row] + f" ({grid.metrics[row]})" * (grid.metrics[row] != usual)


def _error(board: Board, row: int, at: int) -> str:
    grid = board.grid
    dataset, model = grid.datasets[row], grid.models[at]
    if math.isnan(error := grid.errors[row, at]):
        return _text(tables.status(grid, dataset, model))
    text, findings = _figure(number(error)), board.findings[dataset]
    is_level = (
        grid.bounded_errors[row, at]
        == grid.bounded_errors[row, grid.models.index(findings.best or model)]
    )
    text = rf"\best{{{text}}}" if is_level else _marked(text, model, findings)
    text += _MARKS[STOOD_IN] * (not grid.complete[row, at])
    return text + _MARKS[SEEN] * any(cell.may_have_seen for cell in grid.cells(dataset, model))


def _marked(text: str, model: str, findings: Findings) -> str:
    if model == findings.best:
        return rf"\best{{{text}}}"
    return rf"\tied{{{text}}}" if findings.starred(model) else text


def _key(findings: Sequence[Findings], marks: str) -> str:
    tested = [one.tested and not one.is_weak for one in findings]
    key = r"\best{Bold}: the best" + r"; \tied{underlined}: not significantly worse" * any(tested)
    if not all(tested):
        key += "; ties are " + (
            "marked only where there is evidence to test" if any(tested) else "not tested"
        )
    return "; ".join([key, *(f"{_MARKS[m]}{tables.MARKS[m]}" for m in _MARKS if m in marks)]) + "."


def _table(caption: str, names: Sequence[str], columns: Sequence[Column]) -> str:
    headings = ["model", *(_text(column.heading) for column in columns)]
    rows = zip(names, *(column.cells for column in columns), strict=True)
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{caption}}}\smallskip",
            rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
            r"\toprule",
            " & ".join(headings) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _figure(text: str) -> str:
    return "--" if text == "-" else re.sub(r"-(?=\d)", "$-$", _text(text))


def _text(text: str) -> str:
    spelled = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"-(?=-)", "-{}", spelled)


def _character(character: str) -> str:
    if character in _SPELLED or character.isascii():
        return _SPELLED.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return rf"\{_ACCENTS[accents[0]]}{{{letter}}}"
    shown = character if character.isprintable() else ""
    return rf"\boardchar{{{shown}}}{{{ord(character):04X}}}"
