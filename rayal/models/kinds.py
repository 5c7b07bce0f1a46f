"""Finds a kind of model by its name: a built-in one, a mixture, or a user's own class."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rayal.models import KINDS
from rayal.models.custom import CustomKind
from rayal.registry import Registry

if TYPE_CHECKING:
    from rayal.models.model import Model
    from rayal.models.spec import ModelKind, Resources, StoredKind, TrainingJob


COMPOSITES: Registry[StoredKind[Any]] = Registry({"mixture": "rayal.models.mixture:KIND"})
"""These kinds are put together from trained models, so they are stored and scanned with, but never trained."""


def kind_named(name: str) -> ModelKind[Any, Any]:
    """Return the spec of a built-in kind or of a custom model."""
    return KINDS.get(name) or CustomKind(name)


def trained(job: TrainingJob[Any], seed: int) -> Model:
    """Train one replica."""
    return kind_named(job.kind).train(job, seed)


def stored_kind_named(name: str) -> StoredKind[Any]:
    """Return the spec of any kind that a model file can name."""
    return COMPOSITES.get(name) or kind_named(name)


def resources_of(kind: str, device: str = "cpu") -> Resources:
    """Return what one of the kind's training tasks asks Ray for. A name that is no kind is refused."""
    return kind_named(kind).resources(device)


def code_of(kind: str) -> str:
    """Return a hash of the kind's code, or nothing if rayal's own version stands for it."""
    return kind_named(kind).code()


def for_scanning(model: Model, device: str) -> tuple[Model, Resources]:
    """Return the model as scan tasks should run it, and what each of those tasks needs."""
    return stored_kind_named(model.kind).for_scanning(model, device)
