"""A saving in words. A share of under minus 100%, or a range that reaches one, would only look like a fault."""

from collections.abc import Mapping
from typing import Any

UNKNOWN = "cannot tell yet"


def share(saved: float | None) -> str:
    """Write a share that was saved. None is a loss without bound."""
    return "a large loss" if saved is None or saved <= -1 else f"{saved:z.0%}"


def is_telling(saving: Mapping[str, Any]) -> bool:
    """Say whether an interval tells anything: it does not if it runs from a large loss to a gain."""
    return (saving["low"] is not None and saving["low"] > -1) or saving["high"] is None or saving["high"] < 0
