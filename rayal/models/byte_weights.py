"""A table is rounded when its training ends, so that a package of one byte a weight cuts exactly as the model does."""

import numpy as np
from numpy.typing import NDArray

ROW_UNITS = np.ldexp(np.float32(1), np.arange(-5, 59)).astype(np.float32)
"""Each row counts in one of these. A finer first unit makes packages larger, and a coarser one costs word F1."""


def in_bytes(table: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.uint8]]:
    """Return each weight as a byte, and for each row the place of the smallest unit in which it fits."""
    largest = np.maximum.reduce([np.abs(column) for column in table.T])
    steps = np.minimum(np.searchsorted(ROW_UNITS * 127, largest), len(ROW_UNITS) - 1).astype(np.uint8)
    return np.rint(table / ROW_UNITS[steps, None]).astype(np.int8), steps


def rounded(table: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the table that `in_bytes` holds exactly. One whose training diverged is left to be found so."""
    if not np.isfinite(table).all():
        return table
    whole, steps = in_bytes(table)
    return whole * ROW_UNITS[steps, None]
