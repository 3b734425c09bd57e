"""What may be concluded from a board, in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import compress

import numpy as np

from forecast_bench.evaluation.experiment import NAIVE
from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.evidence import FEWEST_UNITS
from forecast_bench.evaluation.ranking.findings import Findings
from forecast_bench.evaluation.ranking.skill import LEAST_RATIO
from forecast_bench.report.board.phrases import listing, percent

MOST_DATASETS = 12
LARGE_LEAD = 0.1


def verdict(board: Board) -> list[str]:
    overall = board.overall
    if overall.best is None:
        return ["No model has a score, so there is nothing to rank."]
    if len(board.scored) == 1:
        return [f"Only {overall.best} has a score, so there is nothing to compare it with."]
    sentences = [_leader(board) + _company(overall), *_beaten(overall), *_across_datasets(board)]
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


def _leader(board: Board) -> str:
    grid, (best, *others) = board.grid, board.scored
    counted = list(compress(grid.datasets, grid.rated)) or grid.datasets
    where = f"on {counted[0]}" if len(counted) == 1 else f"across {len(counted)} datasets"
    text, skill = f"{grid.models[best]} ranks first {where}", float(grid.skill[best])
    if skill >= 0.0005:
        clipped = "at least " * (round(skill, 9) >= 1 - LEAST_RATIO)
        text += f", with {clipped}{percent(skill, 1)} less error than {grid.evaluation.baseline}"
    same = partial(np.array_equal, grid.errors[:, best], equal_nan=True)
    level = [grid.models[at] for at in others if same(grid.errors[:, at])]
    return text + f", level with {listing(level)}" * bool(level and not board.overall.tested)


def _across_datasets(board: Board) -> Iterator[str]:
    overall, baseline = board.overall, board.evaluation.baseline
    if len(board.findings) == 1:
        return
    if not overall.tested:
        yield f"That order is not tested, which takes {FEWEST_UNITS} unrelated datasets."
    elif not overall.beating(baseline):
        yield f"Across them, there is too little evidence that any model beats {baseline}."


def _company(findings: Findings) -> str:
    if not findings.tested:
        return "."
    if findings.tied:
        verb = "is" if len(findings.tied) == 1 else "are"
        return f", but {listing(findings.tied)} {verb} not significantly worse."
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
            f"{FEWEST_UNITS} independent windows, so score more windows or a shorter horizon."
        )
