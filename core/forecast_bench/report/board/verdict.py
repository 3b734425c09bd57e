"""What may be concluded from a board, in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import compress

import numpy as np

from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.evaluation.ranking.evidence import FEWEST_UNITS
from forecast_bench.evaluation.ranking.findings import AS_GOOD, Findings
from forecast_bench.evaluation.ranking.skill import LEAST_RATIO
from forecast_bench.report.board.advice import LARGE_LEAD, advice, recommended
from forecast_bench.report.board.bands import on_bands
from forecast_bench.report.board.phrases import listing, percent

MOST_DATASETS = 12


def verdict(board: Board, with_paths: bool = False) -> list[str]:
    """A file may be sent on, so without `with_paths` it names the data and not their folder."""
    overall = board.overall
    if overall.best is None:
        return ["No model has a score, so there is nothing to rank."]
    if len(board.scored) == 1:
        alone = f"Only {overall.best} has a score, so there is nothing to compare it with."
        return [alone, *on_bands(board.grid, overall.best)]
    sentences = [_leader(board) + _company(overall), *_beaten(overall), *_across_datasets(board)]
    sentences += [*_untested(board), *_unbeaten(board.findings)]
    own = board.evaluation.own_data
    if own and (model := recommended(board.findings[own.dataset])):
        return [*sentences, *advice(board, own, model, with_paths)]
    return [*sentences, *on_bands(board.grid, overall.best)]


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
    text += f", level with {listing(level)}" * bool(level and not board.overall.tested)
    return text + "." + _over_best_baseline(board.overall)


def _over_best_baseline(findings: Findings) -> str:
    """Skill against a poor baseline flatters every model."""
    rival, errors = findings.best_baseline, findings.errors
    if not rival or errors[rival] >= (1 - AS_GOOD) * errors.get(findings.baseline, 0):
        return ""
    if rival == findings.best:
        return " It is a simple baseline itself."
    lead = findings.lead_over(rival)
    size = f"{'only ' * (0 <= lead < LARGE_LEAD)}{percent(abs(lead), 1)}"
    more = "less" if lead >= 0 else "more"
    return f" It has {size} {more} error than {rival}, the best of the simple baselines."


def _across_datasets(board: Board) -> Iterator[str]:
    overall = board.overall
    if len(board.findings) == 1:
        return
    if not overall.tested:
        yield f"That order is not tested, which takes {FEWEST_UNITS} unrelated datasets."
    elif rival := _unbeaten_rival(overall):
        yield f"Across them, there is too little evidence that any model beats {rival}."


def _company(findings: Findings) -> str:
    if not findings.tested or findings.is_weak:
        return ""
    if tied := findings.tied:
        return f" {listing(tied)} {'is' if len(tied) == 1 else 'are'} not significantly worse."
    second = next(model for model in findings.listed if model != findings.best)
    if (lead := findings.lead_over(second)) < LARGE_LEAD:
        size = f"only {percent(lead, 1)}" if lead >= 0.001 else "under 0.1%"
        return f" Its lead over {second} is more than chance, but {size}."
    return " It is clearly ahead of the rest of the board."


def _beaten(findings: Findings) -> Iterator[str]:
    """Only wins that hold against the best baseline too. Rivals may share a clause."""
    hardest = findings.best_baseline or findings.baseline
    rivals: dict[tuple[str, ...], list[str]] = {}
    for rival in dict.fromkeys([findings.baseline, hardest]):
        if winners := [one for one in findings.beating(rival) if one in findings.beating(hardest)]:
            rivals.setdefault(tuple(winners), []).append(rival)
    clauses = [
        f"{listing(models, 4)} {'beats' if len(models) == 1 else 'beat'} {listing(beaten)}"
        for models, beaten in rivals.items()
    ]
    if clauses:
        yield f"By more than chance, {'; '.join(clauses)}."


def _unbeaten_rival(findings: Findings) -> str | None:
    stands = findings.baseline in findings.errors and not findings.beating(findings.baseline)
    return findings.simplest_baseline or (findings.baseline if stands else None)


def _unbeaten(datasets: Mapping[str, Findings]) -> Iterator[str]:
    """A large lead that fails its test shows a lack of evidence, not that the rival is as good."""
    unproven: dict[str, list[str]] = {}
    unbeaten: dict[str, list[str]] = {}
    for name, findings in datasets.items():
        if findings.tested and (rival := _unbeaten_rival(findings)):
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
            f"There is too little evidence to test on {listing(thin, MOST_DATASETS)}: the scored "
            f"period must be {FEWEST_UNITS} horizons long, so lengthen it or shorten the horizon."
        )
