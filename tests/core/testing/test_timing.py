import pytest

import forecast_bench as fb
from forecast_bench.testing import time_model
from tests.core.testing import faulty
from tests.panels import dataset_of, seasonal_values


class Rounds:
    """In place of pytest-benchmark's fixture; marks the diary where the timing starts."""

    def __init__(self, diary):
        self.diary = diary

    def pedantic(self, target, args, rounds):
        self.diary.write_text(self.diary.read_text() + "| ")
        for _ in range(rounds):
            target(*args)


class Diarist(faulty.Sound):
    def __init__(self, diary):
        self.diary = diary

    def note(self, word):
        with self.diary.open("a") as stream:
            stream.write(f"{word} ")

    def fit(self, history, spec):
        self.note(f"fit{history.lengths[0]}")
        return super().fit(history, spec)

    def predict(self, history, future):
        self.note("predict")
        return super().predict(history, future)


@pytest.mark.parametrize(
    ("step", "timed"),
    [
        ("fit", "fit57 fit57"),
        ("predict", "predict predict"),
        ("both", "fit57 predict fit57 predict"),
    ],
)
def test_only_the_named_step_is_timed_after_a_warm_up(tmp_path, step, timed):
    diary, data = tmp_path / "diary", dataset_of(seasonal_values(length=60))
    time_model(Rounds(diary), Diarist(diary), data, step=step, horizon=3, rounds=2)
    assert diary.read_text().strip() == f"fit57 predict | {timed}"


def test_a_model_that_fails_is_not_given_a_time(tmp_path):
    with pytest.raises(fb.ModelFailed, match="shape of its mean"):
        time_model(Rounds(tmp_path / "diary"), faulty.Transposed, "airline")
