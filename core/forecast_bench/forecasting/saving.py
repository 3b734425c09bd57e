"""A fitted model's file. docs/planning.md describes the format."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import pandas as pd

from forecast_bench.backtest import Backtest
from forecast_bench.errors import InputError
from forecast_bench.evaluation.selection import Selection
from forecast_bench.evaluation.task import hierarchy_from_entry, panel_from_entry
from forecast_bench.execution.executors import Executor
from forecast_bench.execution.shipping.model_file import split_file
from forecast_bench.forecasting.data import ForecastData
from forecast_bench.forecasting.fitted import FitSettings, FittedChunk, FittedMember, FittedStages
from forecast_bench.forecasting.predicting import Work, run_all
from forecast_bench.forecasting.state import NotPlainData, State, code_version
from forecast_bench.metric import Truth
from forecast_bench.pipeline.config import ModelConfig
from forecast_bench.reading.options import ReadOptions
from forecast_bench.selector import Selector
from forecast_bench.store.archive import Damaged, read_archive

FORMAT = 1
KIND = "forecast-bench model"


@dataclass(frozen=True, eq=False)
class SavedModel:
    """All but `learnt` means the same in every release, and is enough to fit the model again."""

    label: str
    selector: str | None  # None for a model that was given as an object
    settings: FitSettings
    options: ReadOptions
    frequency: str
    data: ForecastData
    steps: str  # what they did
    weights: Mapping[str, float]
    learnt: Mapping[str, Any] | None = None  # None if the fit is not plain data

    def entry(self) -> dict[str, Any]:
        keys = self.data.keys
        named = {
            name: [key if isinstance(key, int | float) else str(key) for key in keys[name].tolist()]
            for name in keys
        }
        return {
            "kind": KIND,
            "format": FORMAT,
            **vars(self),
            "data": vars(self.data) | {"keys": named},
        }

    @classmethod
    def read(cls, path: Path) -> SavedModel:
        if not path.is_file():
            raise InputError(f"There is no saved model at {path}.")
        damaged = InputError(f"{path} is damaged, or is not a saved model; fit the model again.")
        try:
            entry = read_archive(path)
            kind, found = entry.pop("kind"), int(entry.pop("format"))
            if kind == KIND and found <= FORMAT:
                return cls._of(entry)
        except (Damaged, LookupError, TypeError, ValueError, AttributeError):
            raise damaged from None
        if kind != KIND:
            raise damaged
        raise InputError(
            f"{path} has format {found}, and this version reads up to {FORMAT}; upgrade "
            "forecast-bench."
        )

    @classmethod
    def _of(cls, entry: dict[str, Any]) -> SavedModel:
        data, settings = entry["data"], entry["settings"]
        data.update(panel=panel_from_entry(data["panel"]), keys=pd.DataFrame(data["keys"]))
        data.update(hierarchy=hierarchy_from_entry(data["hierarchy"]))
        data.update(prices=data.get("prices") and panel_from_entry(data["prices"]))
        settings.update(seasons=tuple(settings["seasons"]))
        entry.update(data=ForecastData(**data), settings=FitSettings(**settings))
        entry.update(options=ReadOptions(**entry["options"]))
        return cls(**entry)


class CautiousSelection(Selection):
    """For names that come from a file, and so may name any code on this machine."""

    def __init__(self, path: object, label: str) -> None:
        super().__init__()
        self._path, self._label = path, label

    def model(self, named: Any) -> ModelConfig:
        if isinstance(named, str) and not split_file(named):
            selector, shelf = Selector.parse(named), self.registry.models
            if selector.name not in shelf:
                raise InputError(
                    f"{self._path} needs the model '{selector.name}'; install its plugin."
                )
            # A bridge's parameters can name any class, and a pretrained model's any download.
            if not (shelf[selector.name].only_when_named and selector.parameters):
                return super().model(named)
        raise InputError(
            f"{self._path} holds {self._label}, whose code runs only if you name it too; add "
            "--model with that, or give it to fb.load as `model`."
        )


def learnt_as_entry(learnt: FittedStages, executor: Executor) -> dict[str, Any] | None:
    """None if any part of it is not plain data."""
    works: list[Work] = [
        (partial(_state_of, chunk.predictor), member.config, None)
        for member in learnt.members.values()
        for chunk in member.chunks
    ]
    states = run_all(executor, works)
    shared = _plain_state((learnt.spec, learnt.postprocessing))
    if shared is None or any(state is None for state in states):
        return None
    validation = learnt.validation
    return {
        "code": code_version(),
        "shared": shared,
        "prober": learnt.prober and learnt.prober.name,
        "members": {
            name: {
                "steps": member.config.step_keywords,
                "chunks": [{"rows": rows, "state": states.pop(0)} for rows, _ in member.chunks],
            }
            for name, member in learnt.members.items()
        },
        "validation": vars(validation)
        | {"truth": [validation.truth.panel, validation.truth.origins]},
    }


def learnt_from_entry(
    saved: SavedModel, model: ModelConfig, selection: Selection, executor: Executor, device: str
) -> FittedStages:
    entry, members = saved.learnt, {}
    assert entry is not None
    spec, postprocessing = State(**entry["shared"]).restored()
    for name, member in entry["members"].items():
        config = selection.member(name) if model.record.scope == "ensemble" else model
        config = config.with_steps(selection.steps, member["steps"], saved.settings.plain)
        works: list[Work] = [
            (partial(_pickle_of, State(**chunk["state"])), config, None)
            for chunk in member["chunks"]
        ]
        rows = (range(*chunk["rows"]) for chunk in member["chunks"])
        members[name] = FittedMember(
            config, tuple(map(FittedChunk, rows, run_all(executor, works)))
        )
    panel, origins = entry["validation"]["truth"]
    truth = Truth(panel_from_entry(panel), origins, spec)
    validation = Backtest(**entry["validation"] | {"truth": truth})
    used = postprocessing.reconciliation.weights if postprocessing.reconciliation else ()
    reconcilers = [selection.registry.reconcilers.find(name) for name in used]
    prober = entry["prober"] and selection.estimator(entry["prober"])
    return FittedStages(
        replace(spec, device=device),
        saved.data.panel.ids,
        members,
        postprocessing,
        prober,
        reconcilers,
        validation,
    )


def _plain_state(fitted: object) -> State | None:
    try:
        return State.of(fitted)
    except NotPlainData:
        return None


def _state_of(predictor: bytes) -> State | None:
    return _plain_state(pickle.loads(predictor) if predictor else None)


def _pickle_of(state: State) -> bytes:
    return b"" if (predictor := state.restored()) is None else bytes(cloudpickle.dumps(predictor))
