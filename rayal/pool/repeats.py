"""The second step of building a pool finds the rows whose text came earlier, one range of ids at a time.

No process holds all the ids. Each piece's ids are stored by range, and each range's repeats are stored by piece, so a
task fetches just its own section of each file.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rayal.storage import files

_SECTIONS = 256  # one for each value of an id's highest byte
_ROWS_FOR_ONE_TASK = 250_000
_AT_ONCE = 16
_ROW = np.dtype([("id", "<u8"), ("row", "<u4")])
_OFFSET = np.dtype("<u8")

Rows = NDArray[np.void]


@dataclass(frozen=True)
class Search:
    """The pieces in which to look for repeats, in order, and the folder that takes what is found."""

    pieces: Sequence[str]
    folder: str


def id_ranges(rows: int) -> list[range]:
    """Split the ids into ranges, one for each task. More ranges take less memory each, but more requests."""
    count = min(max(math.ceil(math.sqrt(rows / _ROWS_FOR_ONE_TASK)), 1), _SECTIONS)
    edges = [_SECTIONS * index // count for index in range(count + 1)]
    return [range(start, stop) for start, stop in pairwise(edges)]


def write_ids(piece: str, ids: NDArray[np.uint64]) -> None:
    """Store the id of each of a piece's rows."""
    rows = np.empty(len(ids), _ROW)
    rows["id"] = ids
    rows["row"] = np.arange(len(ids))
    sections = (ids >> np.uint64(56)).astype(np.uint8)
    in_order = rows[np.argsort(sections, kind="stable")]
    _write_sections(f"{piece}.ids", in_order, np.bincount(sections, minlength=_SECTIONS))


def find_repeats(search: Search, id_range: range) -> str:
    """Store the rows of this range that repeat an earlier one, and return the URL of that file."""
    by_piece = _read_sections([f"{piece}.ids" for piece in search.pieces], id_range)
    rows = np.concatenate(by_piece)
    pieces = np.repeat(np.arange(len(by_piece), dtype=np.int32), list(map(len, by_piece)))
    is_repeat = np.ones(len(rows), np.bool_)
    is_repeat[np.unique(rows["id"], return_index=True)[1]] = False
    url = files.join(search.folder, f"repeats-{id_range.start}")
    _write_sections(url, rows[is_repeat], np.bincount(pieces[is_repeat], minlength=len(by_piece)))
    return url


def repeats_in(piece_number: int, urls: Sequence[str]) -> NDArray[np.uint32]:
    """Return the numbers of a piece's repeated rows, from the files that `find_repeats` stored."""
    return np.concatenate(_read_sections(urls, range(piece_number, piece_number + 1)))["row"]


def _write_sections(url: str, rows: Rows, counts: NDArray[np.intp]) -> None:
    """Write the byte at which each section starts, and the last one ends, and then the rows."""
    header_size = _OFFSET.itemsize * (len(counts) + 1)
    offsets = header_size + _ROW.itemsize * np.concatenate([[0], np.cumsum(counts)])
    files.write(url, offsets.astype(_OFFSET).tobytes() + rows.tobytes())


def _read_sections(urls: Sequence[str], sections: range) -> list[Rows]:
    """Return the rows of the same sections of each file."""

    def read(url: str) -> Rows:
        header = files.read_range(url, _OFFSET.itemsize * sections.start, _OFFSET.itemsize * (sections.stop + 1))
        offsets = np.frombuffer(header, _OFFSET).tolist()
        return np.frombuffer(files.read_range(url, offsets[0], offsets[-1]), _ROW)

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        return list(threads.map(read, urls))
