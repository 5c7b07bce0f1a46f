"""Builds the registered guards, and applies them in order."""

from collections.abc import Sequence

import numpy as np

from rayal.selection.guards import GUARDS
from rayal.selection.guards.base import Guard, GuardInputs, Lines, Mask


def guards_for(inputs: GuardInputs) -> tuple[Guard, ...]:
    """Build every guard that is on for this selection."""
    built = (guard.build(inputs) for guard in GUARDS.values() if guard.always or inputs.settings.is_guarded)
    return tuple(guard for guard in built if guard is not None)


def apply_guards(guards: Sequence[Guard], lines: Lines) -> tuple[Mask, dict[str, Mask]]:
    """Return the lines that pass, and the lines dropped for each reason. A line has only its first reason."""
    passed = np.ones(len(lines.texts), np.bool_)
    dropped: dict[str, Mask] = {}
    for guard in guards:
        caught = passed & guard.drops(lines)
        dropped[guard.reason] = caught | dropped.get(guard.reason, False)
        passed &= ~caught
    return passed, dropped
