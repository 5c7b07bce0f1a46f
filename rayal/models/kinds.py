"""Each kind of model by its name: how it is trained, and what its tasks need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rayal.models.examples import Examples
from rayal.models.feedforward import UNITS
from rayal.models.mixture import Mixture
from rayal.models.model import Model
from rayal.models.perceptron import Perceptron, train_perceptron
from rayal.models.plugin import Plugin, find_class
from rayal.text.sentence import Sentence

_WIDTHS = {"feedforward": UNITS, "feedforward-large": 4 * UNITS}
BUILT_IN = (*_WIDTHS, Perceptron.kind)
Resources = dict[str, float]


@dataclass(frozen=True)
class Lesson:
    """What every replica of one kind learns from."""

    kind: str
    material: Examples | tuple[Sequence[Sentence], Sequence[float]]
    validation: Sequence[Sentence]
    device: str

    def train(self, seed: int) -> Model:
        if not isinstance(self.material, Examples):
            trained = find_class(self.kind).train(*self.material, self.validation, seed, self.device)
            return Plugin(self.kind, np.frombuffer(trained.save(), np.uint8))
        if self.kind == Perceptron.kind:
            return train_perceptron(self.material, self.validation, seed)
        from rayal.models.training import train_network  # only a process that trains pays for importing torch

        return train_network(self.material, seed, _WIDTHS[self.kind])


def resources_of(kind: str) -> Resources:
    """What one of the kind's tasks asks Ray for. Also checks that there is such a kind."""
    return {} if kind in BUILT_IN else dict(getattr(find_class(kind), "resources", {}))


def for_scanning(model: Model) -> tuple[Model, Resources]:
    """The model as scan tasks should run it, and what each of them needs."""
    if isinstance(model, Mixture):
        members, needs = zip(*map(for_scanning, model.members), strict=True)
        most = {name: max(need.get(name, 0) for need in needs) for need in needs for name in need}
        return Mixture(members, model.weights), most
    if isinstance(model, Plugin):
        resources = resources_of(model.kind)
        return replace(model, device="cuda" if resources.get("GPU") else "cpu"), resources
    return model, {}
