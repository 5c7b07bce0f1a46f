"""Run a trained model on the device that it asks for, which the driver may not have."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.execution.runner import Runner
from rayal.models.kinds import for_scanning
from rayal.models.model import Arrays, Model
from rayal.models.spec import Resources
from rayal.text.packed import Packed


@dataclass(frozen=True)
class _InTask:
    """A model whose every call is a task with the resources that it needs."""

    model: Model
    resources: Resources
    runner: Runner

    @property
    def kind(self) -> str:
        return self.model.kind

    def logits(self, texts: Packed) -> NDArray[np.float32]:
        [(_, logits)] = self.runner.executor.map(logits_of, self.model, [texts], self.resources)
        return logits

    def arrays(self) -> Arrays:
        return self.model.arrays()


def placed(model: Model, device: str, runner: Runner) -> Model:
    """Return the model as the driver should call it. One that asks for nothing runs in the driver itself."""
    ready, resources = for_scanning(model, device)
    return _InTask(ready, resources, runner) if any(resources.values()) else model


def logits_of(model: Model, texts: Packed) -> NDArray[np.float32]:
    """The task that an `_InTask` model runs."""
    return model.logits(texts)
