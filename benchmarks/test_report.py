import pytest

from forecast_bench.evaluation.ranking.board import Board
from forecast_bench.report.board.terminal import lines
from tests.evaluations import BASELINE, Experiment, walks


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("report"))
        experiment = Experiment(*(walks(f"set{at}", series=300, horizon=4) for at in range(3)))
    for model in (BASELINE, *"abcdefghijk"):
        experiment.enter(model, 1)
    return experiment.result


def test_ranking_testing_and_laying_out(benchmark, result):
    benchmark(lambda: list(lines(Board(result.evaluation), 80)))


def test_forecasts_as_a_frame(benchmark, result):
    benchmark.pedantic(lambda: result.forecasts, rounds=3)


def test_the_page(benchmark, result, tmp_path):
    benchmark.pedantic(result.save, [tmp_path / "report.html"], warmup_rounds=1, rounds=2)
