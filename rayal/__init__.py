"""Decide which sentences are worth paying people to label."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rayal.environment import check_system
from rayal.errors import InputError, RayalError

if TYPE_CHECKING:
    from rayal.api.audit import audit
    from rayal.api.campaigns import Campaign
    from rayal.api.contract import check_model
    from rayal.api.convert import convert
    from rayal.api.evaluate import evaluate
    from rayal.api.models import load, train
    from rayal.api.package import package
    from rayal.api.pools import build_pool, inspect_pool
    from rayal.api.segment import segment_pool
    from rayal.api.select import Batch, select
    from rayal.api.simulations import simulate
    from rayal.execution.executor import Compute
    from rayal.models.custom import CustomModel
    from rayal.models.segmenter import Segmenter
    from rayal.stats.f1 import Scores
    from rayal.text.rules import Rules
    from rayal.text.sentence import Sentence

__version__ = "0.4.0"
__all__ = [
    "Batch",
    "Campaign",
    "Compute",
    "CustomModel",
    "InputError",
    "RayalError",
    "Rules",
    "Scores",
    "Segmenter",
    "Sentence",
    "audit",
    "build_pool",
    "check_model",
    "convert",
    "evaluate",
    "inspect_pool",
    "load",
    "package",
    "segment_pool",
    "select",
    "simulate",
    "train",
]

# Loaded on first use, so that `rayal --help` imports no numerical library.
_HOMES = {
    "rayal.api.audit": ("audit",),
    "rayal.api.contract": ("check_model",),
    "rayal.models.custom": ("CustomModel",),
    "rayal.text.sentence": ("Sentence",),
    "rayal.api.campaigns": ("Campaign",),
    "rayal.api.evaluate": ("evaluate",),
    "rayal.api.convert": ("convert",),
    "rayal.api.pools": ("build_pool", "inspect_pool"),
    "rayal.api.simulations": ("simulate",),
    "rayal.api.models": ("load", "train"),
    "rayal.api.package": ("package",),
    "rayal.api.segment": ("segment_pool",),
    "rayal.api.select": ("Batch", "select"),
    "rayal.execution.executor": ("Compute",),
    "rayal.models.segmenter": ("Segmenter",),
    "rayal.text.rules": ("Rules",),
    "rayal.stats.f1": ("Scores",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            check_system()
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'rayal' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
