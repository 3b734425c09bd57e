"""The board as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from forecast_bench.errors import printable
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.report.board.advice import Command
from forecast_bench.report.board.given import given_tables
from forecast_bench.report.board.notes import notes
from forecast_bench.report.board.suite import suite_tables
from forecast_bench.report.board.tables import Table, all_tables
from forecast_bench.report.board.verdict import verdict

_ACTIVE = re.compile(r"[\\`*_\[\]<>|&~$#]")


def as_markdown(board: Board) -> str:
    tables = (*suite_tables(board), *all_tables(board), *given_tables(board))
    blocks = [block for table in tables for block in _table(table)]
    if remarks := notes(board):
        blocks += ["## Notes", _bullets(remarks)]
    return "\n\n".join([*blocks, "## Verdict", *map(_sentence, verdict(board))]) + "\n"


def _sentence(text: str) -> str:
    return f"    {printable(text)}" if isinstance(text, Command) else _text(text)


def _table(table: Table) -> Iterator[str]:
    yield f"## {_text(table.title)}"
    rows = [[_text(column.heading) for column in table.columns]]
    rows.append(["--:" if column.numeric else ":--" for column in table.columns])
    rows += ([*map(_text, row)] for row in table.rows)
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if table.legend:
        yield _bullets(table.legend)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_text(line)}" for line in lines)


def _text(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", printable(text))
