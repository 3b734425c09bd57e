"""What all networks share: their parameters, and how a fit is put together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Protocol

from forecast_bench import InputError, Panel, Spec
from forecast_bench_plugins.shared.networks.objective import OUTPUTS
from forecast_bench_plugins.shared.networks.schedule import Batches, Budget, Schedule, Update
from forecast_bench_plugins.shared.windows.inputs import Inputs, Singles
from forecast_bench_plugins.shared.windows.model import Learnt, TrainingData, WindowForecaster
from forecast_bench_plugins.shared.windows.settings import WindowSettings, is_count

ACTIVATIONS = ("relu", "tanh", "gelu", "elu", "silu", "sigmoid")
_WIDEST = 2048
_MOST_WAITING = 5_000_000  # numbers in the windows of fits that have not been trained
_PATCHES = 4
_CONSTANT = 1e-4  # outputs that vary by less, as a share of the targets, ignore their inputs
_COLLAPSED = (
    "the network has collapsed to a constant, which ignores its inputs: "
    "try more units, another activation or another seed"
)


class TrainingDefaults(NamedTuple):
    activation: str
    steps_per_root: int  # times the root of the number of windows
    fewest_steps: int
    patience: int  # checks without a new best
    rate: float
    decay: float
    dropout: float = 0.0


# Longer training learns the shocks that a panel's series share, which do not come again.
_ALONE = TrainingDefaults("gelu", 5, 200, 4, 0.004, 0.3)
_WITH_BASE = TrainingDefaults("relu", 6, 96, 3, 0.001, 0.1)
_FIXED_SCALE = TrainingDefaults("relu", 6, 1000, 3, 0.005, 0.1)


@dataclass(frozen=True)
class NetworkConfig:
    """What a network's module is built from. Equal configs share compiled code."""

    widths: tuple[int, ...]  # one for each layer
    activation: str
    dropout: float
    loss: str
    lags: int
    channels: int  # of each lag
    context: int  # features of the whole window
    horizon: int
    ahead: int  # features of each coming step
    group: int  # series that go in together
    centred: bool  # the targets lie around zero, so the outputs should start there
    seed: int
    device: str
    kind: type[Network]
    own_parameters: str  # the model's others, on which its module may depend
    network: Network = field(compare=False)

    @property
    def outputs(self) -> int:
        return OUTPUTS[self.loss]

    @property
    def head_width(self) -> int:
        """Of the layer where a sequence's summary meets the context."""
        return max(2 * self.widths[-1], 8)


class Trainer(Protocol):
    """A module of one framework. It holds no fit's weights, so many fits can share it."""

    first_weights: Singles

    def __init__(self, config: NetworkConfig) -> None: ...

    def outputs(self, weights: Singles, inputs: Inputs) -> Singles: ...

    def train(self, runs: Sequence[Batches]) -> list[Update]: ...


@dataclass(frozen=True, kw_only=True)
class Network(WindowSettings):
    units: int | Sequence[int] | None = None
    layers: int | None = None
    activation: str | None = None
    dropout: float | None = None
    loss: str = "quantile"
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    shuffle: bool = True

    default_units: ClassVar[int] = 64
    default_layers: ClassVar[int] = 1
    trainer: ClassVar[type[Trainer]]

    # What a model in a user's own file says of itself, in place of a record.
    covariates: ClassVar = ("past", "known", "static")
    gaps: ClassVar = True
    any_rows: ClassVar = True
    new_series: ClassVar = True
    uncertainty: ClassVar = "native"

    def module(self, config: NetworkConfig) -> Any:
        """The framework's module, from the three parts of `Inputs` to [window, output, horizon]."""
        raise NotImplementedError(f"give '{type(self).__name__}' a method module(self, config)")

    def check(self) -> None:
        super().check()
        self.check_count("layers", most=16, optional=True)
        self.check_count("epochs", most=100_000, optional=True)
        self.check_count("batch_size", most=65_536, optional=True)
        self.check_number("dropout", 0, 0.95, optional=True)
        self.check_number("learning_rate", 1e-8, 1, optional=True)
        self.check_number("weight_decay", 0, 1, optional=True)
        self.check_choice("activation", (*ACTIVATIONS, None))
        self.check_choice("loss", OUTPUTS)
        self.check_choice("shuffle", (True, False))
        if not isinstance(self.units, list | tuple):
            self.check_count("units", most=_WIDEST, optional=True)
        elif not (0 < len(self.units) <= 16 and all(is_count(n, 1, _WIDEST) for n in self.units)):
            raise InputError(f"'units' must list 1 to 16 whole numbers from 1 to {_WIDEST:,}.")
        elif self.layers not in (None, len(self.units)):
            raise InputError("'layers' disagrees with the list in 'units': leave it out.")

    @property
    def defaults(self) -> TrainingDefaults:
        return _WITH_BASE if self.base else _ALONE if self.scaler == "window" else _FIXED_SCALE

    def mixes(self, history: Panel) -> bool:
        return False

    def widths(self, data: TrainingData) -> tuple[int, ...]:
        if isinstance(self.units, Sequence):
            return tuple(self.units)
        narrowing = 1 if data.complete.size > 5000 else 2
        width = self.units or self.default_units // narrowing
        return (width,) * (self.layers or self.default_layers)

    def config(self, data: TrainingData) -> NetworkConfig:
        sequence, context, ahead = data.complete.inputs
        untrained = replace(
            self, epochs=None, batch_size=None, learning_rate=None, weight_decay=None, shuffle=True
        )
        return NetworkConfig(
            widths=self.widths(data),
            activation=self.activation or self.defaults.activation,
            dropout=self.defaults.dropout if self.dropout is None else self.dropout,
            loss=self.loss,
            lags=sequence.shape[1],
            channels=sequence.shape[2],
            context=context.shape[1],
            horizon=ahead.shape[1],
            ahead=ahead.shape[2],
            group=data.group,
            centred=self.scaler == "window",
            seed=data.spec.seed % 2**31,
            device=data.spec.device,
            kind=type(self),
            own_parameters=repr(untrained),
            network=self,
        )

    def budget(self, data: TrainingData) -> Budget:
        """Unless told otherwise, batches and steps grow with the root of the number of windows."""
        root = data.complete.size**0.5
        windows = min(max(2 * root, 32), 256, max(6144 / data.spec.horizon, 16))
        batch = self.batch_size or max(round(windows / data.group), 8)
        groups = len(data.groups(data.complete))
        usual = self.defaults
        steps = round(max(usual.steps_per_root * root, usual.fewest_steps))
        return Budget(
            steps=self.epochs * -(-groups // batch) if self.epochs else steps,
            batch=min(batch, groups),
            rate=self.learning_rate or usual.rate,
            decay=usual.decay if self.weight_decay is None else self.weight_decay,
            shuffle=self.shuffle,
            patience=usual.patience,
        )

    def fit(self, history: Panel, spec: Spec) -> WindowForecaster:
        return fit_together([(self, history)], spec)[0]


@dataclass(frozen=True, kw_only=True)
class Patched(Network):
    """Takes several lags as one step of an LSTM, or as one token."""

    patch: int | None = None

    def check(self) -> None:
        super().check()
        self.check_count("patch", most=10_000, optional=True)

    def patch_size(self, config: NetworkConfig) -> int:
        """One step for each lag would cost many times more."""
        return min(self.patch or -(-config.lags // _PATCHES), config.lags)


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """Plain numbers; the framework's objects are made again where they are needed."""

    config: NetworkConfig
    weights: Singles

    def __call__(self, inputs: Inputs) -> Singles:
        return trainer_for(self.config).outputs(self.weights, inputs)


@lru_cache(maxsize=8)
def trainer_for(config: NetworkConfig) -> Trainer:
    return config.kind.trainer(config)


def check_outputs(shape: Sequence[int | None], config: NetworkConfig) -> None:
    """Broadcasting would hide a wrong shape."""
    if tuple(shape[1:]) != (config.outputs, config.horizon):
        raise InputError(
            f"The module returns the shape {tuple(shape[1:])} for each window; it must return "
            f"(config.outputs, config.horizon), which is {(config.outputs, config.horizon)}."
        )


def fit_together(fits: Sequence[tuple[Network, Panel]], spec: Spec) -> list[WindowForecaster]:
    """Fits of the same config train side by side, as far as memory allows."""
    forecasters: dict[int, WindowForecaster] = {}
    waiting: dict[NetworkConfig, dict[int, tuple[Network, TrainingData]]] = defaultdict(dict)
    held = 0
    for index, (model, history) in enumerate(fits):
        data = TrainingData(history, spec, model, model.mixes(history))
        waiting[model.config(data)][index] = model, data
        held += sum(part.size for part in data.complete.inputs)
        if held > _MOST_WAITING or index == len(fits) - 1:
            for config, members in waiting.items():
                trained = _train(config, list(members.values()))
                forecasters.update(zip(members, trained, strict=True))
            waiting.clear()
            held = 0
    return [forecasters[index] for index in range(len(fits))]


def _train(
    config: NetworkConfig, members: Sequence[tuple[Network, TrainingData]]
) -> Iterator[WindowForecaster]:
    trainer = trainer_for(config)
    schedules = [
        Schedule(data, model.budget(data), trainer.first_weights, model.loss)
        for model, data in members
    ]
    while not all(schedule.finished for schedule in schedules):
        updates = trainer.train([schedule.next_batches() for schedule in schedules])
        for schedule, update in zip(schedules, updates, strict=True):
            schedule.review(update, trainer.outputs)
    for schedule in schedules:
        data, trained = schedule.data, TrainedNetwork(config, schedule.state.weights)
        details = {"parameters": len(trained.weights), "steps": schedule.taken}
        notes = [_COLLAPSED] if _has_collapsed(trained, data) else []
        yield data.forecaster(Learnt(trained, schedule.unseen, schedule.curves, details, notes))


def _has_collapsed(trained: TrainedNetwork, data: TrainingData) -> bool:
    """With a base forecast, no correction can be the right one."""
    if data.cutter.based:
        return False
    some = data.some(data.complete)
    spread = trained(some.inputs).std(axis=0).max()
    return bool(spread < _CONSTANT * some.targets.std(axis=0).max())
