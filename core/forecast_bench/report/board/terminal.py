"""The board in a terminal or a pipe. Nothing is read as markup, and no name is cut or broken."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from forecast_bench.errors import printable
from forecast_bench.evaluation.experiment import DEFAULT_BASELINE
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.report.board.advice import Command
from forecast_bench.report.board.given import given_tables
from forecast_bench.report.board.notes import notes
from forecast_bench.report.board.suite import suite_tables
from forecast_bench.report.board.tables import Column, Table, all_tables
from forecast_bench.report.board.verdict import verdict

NARROWEST_NAME = 16
WIDEST_PROSE = 100
FEW_DATASETS = 4


def show(board: Board, console: Console) -> None:
    def encodable(line: Text) -> Text:
        raw = line.plain.encode(console.encoding, "backslashreplace")
        return Text(raw.decode(console.encoding), line.style)

    console.print(Text("\n").join(map(encodable, lines(board, console.width))), soft_wrap=True)


def lines(board: Board, width: int) -> Iterator[Text]:
    evaluation = board.evaluation
    # Many datasets would push the leaderboard off the screen, unless their errors were asked for.
    asked = evaluation.scorer.asked or evaluation.baseline != DEFAULT_BASELINE
    is_short = len(evaluation.tasks) <= FEW_DATASETS and not board.suite
    tables = all_tables(board, bool(asked) or is_short)
    for table in (*suite_tables(board), *tables, *given_tables(board)):
        yield from table_lines(table, width)
        yield Text()
    if remarks := notes(board, with_logs=True):
        yield Text("Notes", "bold")
        for remark in remarks:
            yield from _prose(remark, width, "", lead="- ")
        yield Text()
    yield Text("Verdict", "bold")
    for sentence in verdict(board, with_paths=True):
        if isinstance(sentence, Command):
            yield Text(f"  {printable(sentence)}", "bold")
        else:
            yield from _prose(sentence, width, "")


def table_lines(table: Table, width: int) -> Iterator[Text]:
    yield from _prose(table.title, width, "bold")
    names, *figures = (
        Column(printable(one.heading), [*map(printable, one.cells)], one.numeric)
        for one in table.columns
    )
    room = width - min(_width(names), NARROWEST_NAME)
    # Closer columns read better than a second block of them.
    gap = 1 if len(_blocks(figures, room, 2)) > len(_blocks(figures, room, 1)) == 1 else 2
    for place, block in enumerate(_blocks(figures, room, gap)):
        if place:
            yield Text()
        yield from _block_lines([names, *block], width, gap)
    for line in table.legend:
        yield from _prose(line, width, "dim")


def _width(column: Column) -> int:
    return max(map(cell_len, [column.heading, *column.cells]))


def _blocks(columns: Sequence[Column], room: int, gap: int) -> list[list[Column]]:
    """As many columns as fit, then the rest below."""
    blocks = [[columns[0]]]
    for column in columns[1:]:
        if sum(_narrowed(one) + gap for one in (*blocks[-1], column)) > room:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


def _narrowed(column: Column) -> int:
    least = max(NARROWEST_NAME, cell_len(column.heading))
    return _width(column) if column.numeric else min(_width(column), least)


def _block_lines(columns: Sequence[Column], width: int, gap: int) -> Iterator[Text]:
    widths = [_width(column) for column in columns]
    # Names give way, but for those of the last column, which would run over the edge.
    for at in reversed(range(len(columns) - 1)):
        excess = max(sum(widths) + gap * (len(widths) - 1) - width, 0)
        widths[at] = max(widths[at] - excess, _narrowed(columns[at]))
    rows = zip(*([column.heading, *column.cells] for column in columns), strict=True)
    for place, row in enumerate(rows):
        line, edge = "", 0
        for cell, column, room in zip(row, columns, widths, strict=True):
            start = edge + (room - cell_len(cell)) * column.numeric
            if cell_len(line) >= start > 0:  # a long name has the rest of its line to itself
                yield Text(line)
                line = ""
            line += " " * (start - cell_len(line)) + cell
            edge += room + gap
        yield Text(line, "" if place else "cyan")


def _prose(text: str, width: int, style: str, lead: str = "") -> Iterator[Text]:
    wrapped = textwrap.wrap(
        printable(text),
        min(width, WIDEST_PROSE),
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return (Text(line, style) for line in wrapped)
