"""From `--suite` to the tasks and the models that are run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from forecast_bench.catalogue.downloads import is_downloaded
from forecast_bench.dataset import Dataset, Windows
from forecast_bench.errors import InputError, notices
from forecast_bench.evaluation.scoring import Scorer
from forecast_bench.evaluation.selection import Selection, by_label
from forecast_bench.evaluation.task import About, Task, seasons_before
from forecast_bench.evaluation.windows import check_windows
from forecast_bench.pipeline.config import ModelConfig, check_parameters
from forecast_bench.pipeline.failure import Failure
from forecast_bench.registry import DISTRIBUTION
from forecast_bench.selector import Selector
from forecast_bench.suites.definition import Split, Suite, SuiteTask
from forecast_bench.wording import listed

SHOWN = 10


@dataclass(frozen=True)
class LoadedSuite:
    suite: Suite
    splits: Mapping[SuiteTask, Sequence[Task]]  # of the tasks that are run

    @classmethod
    def of(
        cls, selection: Selection, named: object, chosen: Sequence[str], refit: int | None
    ) -> LoadedSuite:
        """Of several tasks, one at fault stops no other."""
        check_windows(Windows(refit=refit))
        suite = named if isinstance(named, Suite) else _find(selection, str(named))
        splits, errors = {}, []
        for one in _downloaded(selection, _chosen(suite, chosen)):
            try:
                splits[one] = [*_tasks(selection, suite, one, refit)]
            except Exception as error:
                cause = error if isinstance(error, InputError) else f"{Failure.of(error).cause}."
                errors.append(InputError(f"{one.name}: {cause}"))
                if one.dataset not in selection.broken_datasets:
                    selection.broken_datasets.append(one.name)
        if not splits:
            raise errors[0]
        for left_out in errors:
            notices.warning("Left out %s", left_out)
        return cls(suite, splits)

    @property
    def tasks(self) -> list[Task]:
        return [task for tasks in self.splits.values() for task in tasks]

    def check(self, selection: Selection, scorer: Scorer, uncertainty: str | None) -> None:
        """Before anything is fitted."""
        shelf = selection.registry.metrics
        for one, (task, *_) in self.splits.items():
            for name in (
                scorer.ranking_metric(task),
                *(() if one.summarise else self.suite.metrics),
            ):
                if (shelf.find(name).needs_quantiles or uncertainty) and task.points_only:
                    asked = "--uncertainty" if uncertainty else f"the metric '{name}'"
                    raise InputError(f"The suite keeps no quantiles, so leave out {asked}.")

    def models(self, selection: Selection, named: Sequence[ModelConfig]) -> list[ModelConfig]:
        if not named:
            notices.info("Only the baselines are run; name models with --model, or give --all.")
        configs = by_label([*map(selection.model, self.suite.baselines), *named])
        return [as_published(config) for config in configs.values()]


def as_published(config: ModelConfig) -> ModelConfig:
    """An outside model gets no help from the steps, so that its score is its authors' own."""
    return replace(config, plain=config.record.outside or config.package != DISTRIBUTION)


def _find(selection: Selection, text: str) -> Suite:
    shelf, suffix = selection.registry.suites, Path(text).suffix.lower()
    readers = [name for name, record in shelf.items() if suffix in record.suffixes]
    selector = Selector(readers[0], {"path": text}) if readers else Selector.parse(text)
    record = shelf.find(selector.name)
    if record.suffixes and "path" not in selector.parameters:
        raise InputError(f"Name the file in its place: --suite FILE{record.suffixes[0]}.")
    try:
        check_parameters(record.name, loader := record.load(), selector.parameters)
        if not isinstance(suite := loader(**{**record.parameters, **selector.parameters}), Suite):
            raise TypeError(f"its loader gave {type(suite).__name__}, not a Suite")
    except InputError:
        raise
    except Exception as error:
        owner, cause = shelf.owners[record.name], Failure.of(error).cause
        raise InputError(f"The {owner} failed to load '{record.name}' ({cause}).") from error
    return suite


def _chosen(suite: Suite, patterns: Sequence[str]) -> Sequence[SuiteTask]:
    names = [task.name for task in suite.tasks]
    if not (names and suite.metrics) or len(set(names)) < len(names):
        raise InputError("A suite needs a metric, and tasks that each have a name of their own.")
    found: set[str] = set()
    for pattern in patterns:
        if not (matches := {n for n in names if n == pattern or Selector(pattern).matches(n)}):
            raise InputError(f"The suite has no task '{pattern}'; it has {listed(names, SHOWN)}.")
        found |= matches
    return [task for task in suite.tasks if task.name in found or not patterns]


def _downloaded(selection: Selection, tasks: Sequence[SuiteTask]) -> list[SuiteTask]:
    needed = dict.fromkeys(task.dataset for task in tasks if task.dataset)
    absent = [n for n in needed if not is_downloaded(selection.registry.datasets.find(n))]
    message = (
        f"Not downloaded: {', '.join(absent)}. Run: forecast-bench download {' '.join(absent)}"
    )
    if not (ready := [task for task in tasks if task.dataset not in absent]):
        raise InputError(message)
    if absent:
        notices.info("%s", message)
    return ready


def _tasks(selection: Selection, suite: Suite, one: SuiteTask, refit: int | None) -> Iterator[Task]:
    given, about = [], About(f"A task of {suite.title}", family=one.name)
    if one.dataset:
        given = [selection.dataset(Selector(one.dataset))]
        about = About.of(selection.registry.datasets[one.dataset])
    about = replace(about, family=one.family or about.family)
    loaded = one.load(*given) if one.load else given[0]
    splits = [loaded] if isinstance(loaded, Dataset | Split) else loaded
    if len(splits) > 1 and not one.summarise:
        raise InputError("A task with several splits needs `summarise`, to join their scores.")
    for place, own in enumerate(splits, 1):
        split = Split(own) if isinstance(own, Dataset) else own
        if refit and split.training:
            raise InputError("Its protocol fits each model once, so leave out --refit.")
        task = _placed(one.name + f" #{place}" * (len(splits) > 1), split, about)
        yield replace(
            task,
            refit=refit or task.refit,
            training=split.training,
            scale_season=split.season,
            points_only=suite.points_only,
            metric=one.metric or suite.metrics[0],
        )


def _placed(name: str, split: Split, about: About) -> Task:
    dataset, origins, windows = split.dataset, split.origins, split.dataset.windows
    if origins is None:
        task = Task.of(name, dataset, Windows(), about=about)
    else:
        panel = dataset.panel
        is_inside = origins.ndim == 2 and len(origins) == len(panel) and origins.min() >= 0
        is_inside = is_inside and (origins[:, -1] <= panel.lengths).all()
        if not (windows.horizon and is_inside and (np.diff(origins) >= 0).all()):
            raise InputError("It needs a horizon, and origins that ascend within each series.")
        task = Task(
            name,
            panel,
            origins,
            windows.horizon,
            windows.step or windows.horizon,
            dataset.seasons,
            windows.refit,
            dataset.keys,
            dataset.timezone,
            about,
            dataset.steps,
        )
        task = replace(task, seasons=seasons_before(dataset, task.first_history()))
    if split.scored is None or split.scored.all():
        return task
    return replace(task, scored=np.repeat(split.scored[..., None], task.horizon, axis=2))
