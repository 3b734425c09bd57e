"""What the six networks share: their parameters, and how a fit is put together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

from forecast_bench import InputError, Panel, Spec
from forecast_bench_plugins.shared.networks.objective import OUTPUTS
from forecast_bench_plugins.shared.networks.schedule import Batches, Effort, Progress, Schedule
from forecast_bench_plugins.shared.windows.inputs import Inputs, Singles
from forecast_bench_plugins.shared.windows.model import Learnt, TrainingData, WindowForecaster
from forecast_bench_plugins.shared.windows.settings import WindowSettings, is_count

ACTIVATIONS = ("relu", "tanh", "gelu", "elu", "silu", "sigmoid")
_WIDEST = 2048
_MOST_WAITING = 5_000_000  # numbers in the windows of fits that have not been trained


@dataclass(frozen=True)
class NetworkConfig:
    """All that fixes a network's shape and first weights. Equal blueprints share compiled code."""

    body: str
    widths: tuple[int, ...]
    activation: str
    dropout: float
    loss: str
    lags: int
    channels: int
    context: int
    horizon: int
    guides: int
    group: int  # series that go in together
    anchored: bool  # the outputs correct an anchor, so they start at zero
    seed: int
    device: str
    stride: int = 1  # lags in a patch, or the growth of the dilation
    heads: int = 1

    @property
    def outputs(self) -> int:
        return OUTPUTS[self.loss]

    @property
    def patches(self) -> int:
        return -(-self.lags // self.stride)

    @property
    def head_width(self) -> int:
        """Of the layer where a sequence's summary meets the context."""
        return max(2 * self.widths[-1], 8)


class Engine(Protocol):
    """A network of one framework. It holds no fit's weights, so many fits can share it."""

    def first_weights(self) -> Singles: ...

    def outputs(self, weights: Singles, inputs: Inputs) -> Singles: ...

    def teach(self, lessons: Sequence[Batches]) -> list[Progress]: ...


@dataclass(frozen=True, kw_only=True)
class Network(WindowSettings):
    units: int | Sequence[int] | None = None
    layers: int | None = None
    activation: str = "relu"
    dropout: float = 0.0
    loss: str = "quantile"
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    weight_decay: float = 0.1
    shuffle: bool = True

    body: ClassVar[str]
    default_units: ClassVar[int]
    default_layers: ClassVar[int]

    @staticmethod
    def engine(blueprint: NetworkConfig) -> Engine:
        raise NotImplementedError

    def check(self) -> None:
        super().check()
        self.check_count("layers", most=16, optional=True)
        self.check_count("epochs", most=100_000, optional=True)
        self.check_count("batch_size", most=65_536, optional=True)
        self.check_number("dropout", 0, 0.95)
        self.check_number("learning_rate", 1e-8, 1, optional=True)
        self.check_number("weight_decay", 0, 1)
        self.check_choice("activation", ACTIVATIONS)
        self.check_choice("loss", OUTPUTS)
        self.check_choice("shuffle", (True, False))
        if not isinstance(self.units, list | tuple):
            self.check_count("units", most=_WIDEST, optional=True)
        elif not (0 < len(self.units) <= 16 and all(is_count(n, 1, _WIDEST) for n in self.units)):
            raise InputError(f"'units' must list 1 to 16 whole numbers from 1 to {_WIDEST:,}.")
        elif self.layers not in (None, len(self.units)):
            raise InputError("'layers' disagrees with the list in 'units': leave it out.")

    def mixes(self, history: Panel) -> bool:
        return False

    def widths(self, data: TrainingData) -> tuple[int, ...]:
        if isinstance(self.units, Sequence):
            return tuple(self.units)
        narrowing = 1 if data.complete.size > 5000 else 2
        return (self.units or self.default_units // narrowing,) * (
            self.layers or self.default_layers
        )

    def blueprint(self, data: TrainingData) -> NetworkConfig:
        sequence, context, ahead = data.complete.inputs
        return NetworkConfig(
            body=self.body,
            widths=self.widths(data),
            activation=self.activation,
            dropout=self.dropout,
            loss=self.loss,
            lags=sequence.shape[1],
            channels=sequence.shape[2],
            context=context.shape[1],
            horizon=ahead.shape[1],
            guides=ahead.shape[2],
            group=data.group,
            anchored=data.cutter.based,
            seed=data.spec.seed % 2**31,
            device=data.spec.device,
        )

    def effort(self, data: TrainingData) -> Effort:
        """Unless told otherwise, batches and steps grow with the root of the number of windows."""
        root = data.complete.size**0.5
        windows = min(max(2 * root, 32), 256, max(6144 / data.spec.horizon, 16))
        batch = self.batch_size or max(round(windows / data.group), 8)
        groups = len(data.groups(data.complete))
        # Without an anchor a network has everything to learn.
        fewest, rate = (96, 0.001) if data.cutter.based else (1000, 0.005)
        steps = self.epochs * -(-groups // batch) if self.epochs else round(max(6 * root, fewest))
        rate = self.learning_rate or rate
        return Effort(steps, min(batch, groups), rate, self.weight_decay, self.shuffle)

    def fit(self, history: Panel, spec: Spec) -> WindowForecaster:
        return fit_together([(self, history)], spec)[0]


@dataclass(frozen=True, kw_only=True)
class Patched(Network):
    """Takes several lags as one step of an LSTM, or as one token."""

    patch: int | None = None

    def check(self) -> None:
        super().check()
        self.check_count("patch", most=10_000, optional=True)

    def blueprint(self, data: TrainingData) -> NetworkConfig:
        return replace(super().blueprint(data), stride=data.cutter.patch(self.patch))


@dataclass(frozen=True, eq=False)
class Trained:
    """Plain numbers, so that it pickles; the framework's objects are made again where needed."""

    kind: type[Network]
    blueprint: NetworkConfig
    weights: Singles

    def __call__(self, inputs: Inputs) -> Singles:
        return self.kind.engine(self.blueprint).outputs(self.weights, inputs)


def fit_together(fits: Sequence[tuple[Network, Panel]], spec: Spec) -> list[WindowForecaster]:
    """Fits of the same blueprint take their lessons side by side, as far as memory allows."""
    forecasters: dict[int, WindowForecaster] = {}
    waiting: dict[NetworkConfig, dict[int, tuple[Network, TrainingData]]] = defaultdict(dict)
    held = 0
    for index, (model, history) in enumerate(fits):
        data = TrainingData(history, spec, model, model.mixes(history))
        waiting[model.blueprint(data)][index] = model, data
        held += sum(part.size for part in data.complete.inputs)
        if held > _MOST_WAITING or index == len(fits) - 1:
            for blueprint, members in waiting.items():
                trained = _train(blueprint, list(members.values()))
                forecasters.update(zip(members, trained, strict=True))
            waiting.clear()
            held = 0
    return [forecasters[index] for index in range(len(fits))]


def _train(
    blueprint: NetworkConfig, members: Sequence[tuple[Network, TrainingData]]
) -> Iterator[WindowForecaster]:
    kind = type(members[0][0])
    engine = kind.engine(blueprint)
    schedules = [
        Schedule(data, model.effort(data), engine.first_weights(), model.loss)
        for model, data in members
    ]
    while not all(schedule.finished for schedule in schedules):
        progress = engine.teach([schedule.next_lesson() for schedule in schedules])
        for schedule, made in zip(schedules, progress, strict=True):
            schedule.review(made, engine.outputs)
    for schedule in schedules:
        weights = schedule.state.weights
        details = {"parameters": len(weights), "steps": schedule.taken}
        regressor = Trained(kind, blueprint, weights)
        yield schedule.data.forecaster(Learnt(regressor, schedule.unseen, schedule.curves, details))
