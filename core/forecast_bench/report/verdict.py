"""What may be concluded from a board, in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from forecast_bench.harness.evaluation import NAIVE
from forecast_bench.harness.ranking.board import Board
from forecast_bench.harness.ranking.evidence import FEWEST_UNITS
from forecast_bench.harness.ranking.findings import Findings
from forecast_bench.report.phrases import listing, percent

MOST_DATASETS = 12
LARGE_LEAD = 0.1


def verdict(board: Board) -> list[str]:
    overall = board.overall
    if overall.best is None:
        return ["No model has a score, so there is nothing to rank."]
    if len(board.grid.models) == 1:
        return [f"Only {overall.best} ran, so there is nothing to compare it with."]
    sentences = [_leader(board, overall.best) + _company(overall)]
    if len(board.findings) == 1:
        sentences += _beaten(overall)
    return [*sentences, *_untested(board), *_unbeaten(board.findings)]


def on_dataset(name: str, findings: Findings) -> str:
    if findings.best is None:
        return f"No model has a score on {name}."
    sentences = [f"{findings.best} has the least error on {name}{_company(findings)}"]
    if findings.too_little:
        sentences.append(f"There is too little evidence to test that: {findings.basis}.")
    sentences += _beaten(findings)
    sentences += _unbeaten({name: findings})
    return " ".join(sentences)


def _leader(board: Board, best: str) -> str:
    grid, baseline = board.grid, board.evaluation.baseline
    where = grid.datasets[0] if len(grid.datasets) == 1 else f"these {len(grid.datasets)} datasets"
    skill = grid.skill[grid.models.index(best)]
    margin = f", with {percent(skill, 1)} less error than {baseline}" if skill >= 0.0005 else ""
    return f"{best} ranks first on {where}{margin}"


def _company(findings: Findings) -> str:
    if not findings.tested:
        return "."
    if findings.tied:
        return f", but {listing(findings.tied)} cannot be told from it."
    return ", and is clearly ahead of the rest."


def _beaten(findings: Findings) -> Iterator[str]:
    """Rivals that the same models beat share a clause."""
    rivals: dict[tuple[str, ...], list[str]] = {}
    for rival in findings.p_values:
        if winners := findings.beating(rival):
            rivals.setdefault(tuple(winners), []).append(rival)
    clauses = [
        f"{listing(models, 4)} {'beats' if len(models) == 1 else 'beat'} {listing(beaten)}"
        for models, beaten in rivals.items()
    ]
    if clauses:
        yield f"By more than chance, {'; '.join(clauses)}."


def _unbeaten(datasets: Mapping[str, Findings]) -> Iterator[str]:
    """A large lead that fails its test shows a lack of evidence, not that the rival is as good."""
    unproven: dict[str, list[str]] = {}
    unbeaten: dict[str, list[str]] = {}
    for name, findings in datasets.items():
        rivals = [rival for rival in findings.p_values if not findings.beating(rival)]
        for rival in [NAIVE] if NAIVE in rivals else rivals:  # not beating naive says enough
            if findings.lead_over(rival) > LARGE_LEAD:
                unproven.setdefault(rival, []).append(f"{name} ({findings.basis})")
            else:
                unbeaten.setdefault(rival, []).append(name)
    for rival, names in unproven.items():
        where = listing(names, MOST_DATASETS)
        yield f"There is too little evidence to confirm the lead over {rival} on {where}."
    for rival, names in unbeaten.items():
        yield f"Nothing beats {rival} on {listing(names, MOST_DATASETS)} by more than chance."


def _untested(board: Board) -> Iterator[str]:
    thin = [f"{name} ({one.basis})" for name, one in board.findings.items() if one.too_little]
    if thin:
        yield (
            f"There is too little evidence to test on {listing(thin, MOST_DATASETS)}: that takes "
            f"{FEWEST_UNITS} independent windows, so raise --windows or shorten --horizon."
        )
