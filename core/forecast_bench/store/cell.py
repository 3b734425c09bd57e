"""One model on one task with one seed: a row of the scores, and where its forecasts lie."""

from dataclasses import dataclass

from forecast_bench.pipeline.failure import Status


@dataclass(frozen=True)
class Part:
    """Which of a task's forecasts a store entry holds."""

    key: str
    rows: range
    windows: range


@dataclass(frozen=True)
class Cell:
    dataset: str
    model: str
    seed: int
    status: Status
    cause: str = ""  # why it is not ok
    log: str = ""  # the key of its kept output
    notes: tuple[str, ...] = ()  # what an ok cell had to do without
    uncertainty: str = ""
    seconds: float = 0.0
    wall_seconds: float = 0.0
    fallbacks: int = 0  # series that fell back in any window
    may_have_seen: bool = False  # a pretrained model's training data may hold this dataset
    parts: tuple[Part, ...] = ()  # the entries with its final forecasts
    fit: str = ""  # the entry with its first fit's description
    sources: tuple[str, ...] = ()  # the entries that those were made from
    steps: str = ""  # what the steps did before the first origin
    plan: str = ""  # a later run with the same plan reuses the cell; empty if none may
    dependencies: tuple[str, ...] = ()  # and only while all that these entries list is unchanged
    given: bool = False  # its forecasts are the user's, from a file or a column
    flags: str = ""  # those that name its model; or for given forecasts, the task's command
