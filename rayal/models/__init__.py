"""The segmenters: their features, training, kernels and weights. This package touches no files.

To add a kind, write a file with a subclass of `spec.ModelKind`, and give its instance a line in `KINDS`. A model that
has a `network` is also packaged, and cut a line at a time, as that network.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rayal.registry import Registry

if TYPE_CHECKING:
    from rayal.models.spec import ModelKind


KINDS: Registry[ModelKind[Any, Any]] = Registry(
    {
        "feedforward": "rayal.models.feedforward.kind:KIND",
        "perceptron": "rayal.models.perceptron:KIND",
    }
)
"""The built-in kinds that a user can train. Any other name is taken for a custom model."""
