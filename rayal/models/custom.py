"""Users' own segmenters."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from itertools import pairwise
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rayal.errors import InputError, brief
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

GROUP = "rayal.models"
_KEPT = 16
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
        """For each text of n code points, n - 1 finite log-odds of a break."""

    def save(self) -> bytes: ...

    @classmethod
    def load(cls, data: bytes, device: str) -> Self: ...


def find_class(name: str) -> type[CustomModel]:
    """By `module:Class`, or by the name of an entry point."""
    installed = {point.name: point for point in entry_points(group=GROUP)} if ":" not in name else {}
    if ":" not in name and name not in installed:
        known = ", ".join(["feedforward", "perceptron", *sorted(installed)])
        raise InputError(f"There is no model named {name!r}. Choose one of {known}, or give module:Class.")
    try:
        found = (installed.get(name) or EntryPoint(name, name, GROUP)).load()
    except Exception as error:
        remedy = "Install it, or put its folder on PYTHONPATH, on every node"
        raise InputError(f"The model {name!r} cannot be imported ({brief(error)}). {remedy}.") from None
    missing = [method for method in ("train", "logits", "save", "load") if not callable(getattr(found, method, None))]
    if missing or not isinstance(found, type):
        raise InputError(f"{name!r} is not a model class: it needs the methods train, logits, save and load.")
    return found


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
        if self._key not in _loaded:
            if len(_loaded) >= _KEPT:
                del _loaded[next(iter(_loaded))]
            _loaded[self._key] = find_class(self.kind).load(self.data.tobytes(), self.device)
        parts = [np.asarray(part, np.float32) for part in _loaded[self._key].logits(lines)]
        if [part.shape for part in parts] != [(len(line) - 1,) for line in lines]:
            raise InputError(f"The model {self.kind!r} must give n - 1 logits for each text of n code points.")
        end = np.zeros(1, np.float32)
        logits = np.concatenate([piece for part in parts for piece in (part, end)])
        if not np.isfinite(logits).all():
            raise InputError(f"The model {self.kind!r} gives non-finite logits. Train it again.")
        return np.where(texts.decisions(), logits, np.float32(-np.inf))

    @cached_property
    def _key(self) -> tuple[str, str, bytes]:
        return self.kind, self.device, hashlib.sha256(self.data.data).digest()

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"data": self.data}
