"""Each kind of model by its name: how it is trained, and what its tasks need."""

import hashlib
import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rayal.models.custom import Plugin, find_class
from rayal.models.examples import Examples
from rayal.models.feedforward.weights import FeedForward
from rayal.models.mixture import Mixture
from rayal.models.model import Model
from rayal.models.perceptron import Perceptron, train_perceptron
from rayal.text.sentence import Sentence

BUILT_IN = (FeedForward.kind, Perceptron.kind)
_NETWORK_GPU_SHARE = 0.25
Resources = dict[str, float]


@dataclass(frozen=True)
class TrainingJob:
    """What every replica of one kind learns from."""

    kind: str
    material: Examples | tuple[Sequence[Sentence], Sequence[float]]
    validation: Sequence[Sentence]
    device: str
    code: str
    """From `code_of`, so that editing a custom model does not reuse its stored results."""

    def train(self, seed: int) -> Model:
        if not isinstance(self.material, Examples):
            trained = find_class(self.kind).train(*self.material, self.validation, seed, self.device)
            return Plugin(self.kind, np.frombuffer(trained.save(), np.uint8))
        if self.kind == Perceptron.kind:
            return train_perceptron(self.material, self.validation, seed)
        from rayal.models.feedforward.training import (
            train_network,  # only a process that trains pays for importing torch
        )

        return train_network(self.material, seed, self.device)


def code_of(kind: str) -> str:
    """A hash of the file that defines a custom model."""
    if kind in BUILT_IN:
        return ""
    with suppress(TypeError, OSError):
        return hashlib.sha256(Path(inspect.getfile(find_class(kind))).read_bytes()).hexdigest()
    return ""


def resources_of(kind: str, device: str = "cpu") -> Resources:
    """What one of the kind's training tasks asks Ray for. Also checks that there is such a kind."""
    if kind in BUILT_IN:
        return {"GPU": _NETWORK_GPU_SHARE} if device == "cuda" and kind == FeedForward.kind else {}
    return ({"GPU": 1} if device == "cuda" else {}) | dict(getattr(find_class(kind), "resources", {}))


def for_scanning(model: Model, device: str) -> tuple[Model, Resources]:
    """The model as scan tasks should run it, and what each of them needs. The built-in kernels stay on the CPU."""
    if isinstance(model, Mixture):
        members, needs = zip(*(for_scanning(member, device) for member in model.members), strict=True)
        most = {name: max(need.get(name, 0) for need in needs) for need in needs for name in need}
        return Mixture(members, model.weights), most
    if isinstance(model, Plugin):
        resources = resources_of(model.kind, device)
        return replace(model, device="cuda" if resources.get("GPU") else "cpu"), resources
    return model, {}
