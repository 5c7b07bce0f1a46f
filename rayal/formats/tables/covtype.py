"""Reads the Covertype data set, in the UCI or the LIBSVM layout. The task is class 2 against the rest."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.errors import bad_file
from rayal.io import archives
from rayal.io.source import Source

COLUMNS = 54
_AS_COMMAS = str.maketrans(";\t", ",,", '"')


def read(name: str, data: bytes) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    rows: NDArray[Any] = np.fromiter(_rows(name, data), np.dtype((np.float32, COLUMNS + 1)))
    classes = rows[:, -1]
    positive = classes == (2 if (classes == 2).any() else 1)  # some copies are already 1 against 0 or -1
    if positive.all() or not positive.any():
        raise bad_file(name, "it does not hold two classes", "Give the Covertype data")
    return rows[:, :-1].copy(), positive


def _rows(name: str, data: bytes) -> Iterator[NDArray[np.float32]]:
    for member, stream in archives.members(name, io.BytesIO(data)):
        if member != name and ".data" not in member.rsplit("/", 1)[-1]:  # UCI's zip also has its notes
            continue
        for index, (number, line) in enumerate(Source(member, stream).numbered()):
            cells = line.translate(_AS_COMMAS).rstrip(", ").split(",")
            if cells == [""] or (not index and all(cell.strip()[:1].isalpha() for cell in cells)):  # empty, or a header
                continue
            if ";" in line and "." in line:
                cause = "beside semicolons, a point may mark thousands or decimals"
                raise bad_file(member, cause, "Save it with commas between the numbers", number)
            try:
                yield _row(line, cells)
            except (ValueError, IndexError):
                cause = f"this is not {COLUMNS} numbers and a class, with commas or as LIBSVM's index:value"
                raise bad_file(member, cause, "Give the Covertype data", number) from None


def _row(line: str, cells: list[str]) -> NDArray[np.float32]:
    if ":" in line:
        label, *pairs = line.split()
        row = np.zeros(COLUMNS + 1, np.float32)
        for column, _, value in (pair.partition(":") for pair in pairs):
            row[range(-1, COLUMNS)[int(column)]] = float(value)
        row[-1] = float(label)
    else:
        row = np.array(cells, np.float32).reshape(COLUMNS + 1)
    if not np.isfinite(row).all():
        raise ValueError(line)
    return row
