"""A custom model is a user's own class. This module finds it, and makes it a kind like any other."""

from __future__ import annotations

import hashlib
import inspect
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from itertools import pairwise
from pathlib import Path
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rayal.errors import InputError, bad_file, brief
from rayal.models import KINDS
from rayal.models.model import Arrays, Model
from rayal.models.spec import ALONE, ModelKind, Outline, Resources, TrainingJob, TrainingSet
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

GROUP = "rayal.models"
TRUSTED = "RAYAL_MODELS"
_KEPT = 16  # loaded models that a process keeps
_loaded: dict[tuple[str, str, bytes], CustomModel] = {}


class CustomModel(Protocol):
    """A segmenter of your own. The class may also set `resources`, such as `{"GPU": 1}`, for its Ray tasks."""

    @classmethod
    def train(
        cls,
        sentences: Sequence[Sentence],
        weights: Sequence[float],
        validation: Sequence[Sentence],
        seed: int,
        device: str,
    ) -> Self:
        """Learn from the sentences' known gaps. The same arguments must give the same model."""

    def logits(self, texts: Sequence[str]) -> Sequence[ArrayLike]:
        """Return n - 1 finite log-odds of a break for each text of n code points."""

    def save(self) -> bytes: ...

    @classmethod
    def load(cls, data: bytes, device: str) -> Self: ...


def find_class(name: str) -> type[CustomModel]:
    """Import a custom model's class, named as `module:Class` or by its entry point."""
    installed = {point.name: point for point in entry_points(group=GROUP)} if ":" not in name else {}
    if ":" not in name and name not in installed:
        known = ", ".join([*KINDS, *sorted(installed)])
        raise InputError(f"There is no model named {name!r}. Choose one of {known}, or give module:Class.")
    try:
        model_class = (installed.get(name) or EntryPoint(name, name, GROUP)).load()
    except Exception as error:
        remedy = "Install it, or put its folder on PYTHONPATH, on every node"
        raise InputError(f"The model {name!r} cannot be imported ({brief(error)}). {remedy}.") from None
    has_methods = all(callable(getattr(model_class, method, None)) for method in ("train", "logits", "save", "load"))
    if not (has_methods and isinstance(model_class, type)):
        raise InputError(f"{name!r} is not a model class: it needs the methods train, logits, save and load.")
    return model_class


def check_trusted(model: Model, file: str) -> None:
    """Refuse a model file that names a module which the user has not installed as a model, imported or listed."""
    for member in getattr(model, "members", ()):
        check_trusted(member, file)
    module, _, attribute = model.kind.partition(":")
    if not attribute or module in sys.modules:
        return
    listed = os.environ.get(TRUSTED, "").split(",")
    installed = [point.value for point in entry_points(group=GROUP)]
    if model.kind not in listed + installed:
        cause = f"it is a custom model, and running it would import {model.kind}"
        remedy = f"If you trust that code, set {TRUSTED}={shlex.quote(model.kind)} in the environment"
        raise bad_file(file, cause, remedy)


@dataclass(frozen=True)
class Plugin:
    """A custom model as its saved bytes, so that it travels and is stored like any other."""

    kind: str
    data: NDArray[np.uint8]
    device: str = "cpu"

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        joined = texts.codes.tobytes().decode("utf-32-le", "surrogatepass")
        lines = [joined[start:end] for start, end in pairwise(texts.offsets.tolist()) if end > start]
        if not lines:
            return np.zeros(0, np.float32)
        parts = [np.asarray(part, np.float32) for part in self._instance().logits(lines)]
        if [part.shape for part in parts] != [(len(line) - 1,) for line in lines]:
            raise InputError(f"The model {self.kind!r} must give n - 1 logits for each text of n code points.")
        end = np.zeros(1, np.float32)
        logits = np.concatenate([piece for part in parts for piece in (part, end)])
        if not np.isfinite(logits).all():
            raise InputError(f"The model {self.kind!r} gives non-finite logits. Train it again.")
        return np.where(texts.decisions(), logits, np.float32(-np.inf))

    def _instance(self) -> CustomModel:
        """Return the user's own object, which each process loads once."""
        if self._key not in _loaded:
            if len(_loaded) >= _KEPT:
                del _loaded[next(iter(_loaded))]
            _loaded[self._key] = find_class(self.kind).load(self.data.tobytes(), self.device)
        return _loaded[self._key]

    @cached_property
    def _key(self) -> tuple[str, str, bytes]:
        return self.kind, self.device, hashlib.sha256(self.data.data).digest()

    def arrays(self) -> Arrays:
        return {"data": self.data}


WeightedSentences = tuple[Sequence[Sentence], Sequence[float]]


@dataclass(frozen=True)
class CustomKind(ModelKind[Plugin, WeightedSentences]):
    """The spec of the custom model with this name. Loading a model file does not yet import its class."""

    name: str

    def material(self, labels: TrainingSet) -> WeightedSentences:
        return labels.sentences, labels.weights or [1.0] * len(labels.sentences)

    def train(self, job: TrainingJob[WeightedSentences], seed: int) -> Plugin:
        trained = find_class(self.name).train(*job.material, job.validation, seed, job.device)
        return Plugin(self.name, np.frombuffer(trained.save(), np.uint8))

    def resources(self, device: str) -> Resources:
        """A class that asks for nothing still runs alone, since nothing asks it to be safe on threads."""
        resources: Resources = {"GPU": 1} if device == "cuda" else {}
        resources |= getattr(find_class(self.name), "resources", {})
        return resources or ALONE

    def code(self) -> str:
        with suppress(TypeError, OSError):  # a class that was typed at a prompt has no file
            return hashlib.sha256(Path(inspect.getfile(find_class(self.name))).read_bytes()).hexdigest()
        return ""

    def load(self, outline: Outline, arrays: Arrays) -> Plugin:
        return Plugin(self.name, arrays["data"])

    def for_scanning(self, model: Plugin, device: str) -> tuple[Plugin, Resources]:
        resources = self.resources(device)
        return replace(model, device="cuda" if resources.get("GPU") else "cpu"), resources
