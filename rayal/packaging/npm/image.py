"""Lays out a room in WebAssembly's memory, and stores each of its tables in a short form that `core.js` unpacks."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rayal.packaging.targets import WASM_OWN_BYTES
from rayal.runtime.bundles import ENTRIES_A_LEAF, leaves
from rayal.runtime.room import Room, new_room
from rayal.runtime.tables import Tables
from rayal.runtime.weights import CODE_POINTS, Weights
from rayal.text.characters import paged

_CACHE_LINE = 64
_ENTRY_BYTES = 8


def memory_image(tables: Tables, weights: Weights) -> dict[str, Any]:
    """Return the stored tables, and the addresses that the wrapper needs. The stream is the first growing array."""
    room = new_room(tables, capacity=1)
    room_leaves = list(leaves(room))
    places = {id(leaf): place for place, leaf in enumerate(room_leaves) if isinstance(leaf, np.ndarray)}
    index, end = _laid_out(room)
    stored = [["plain", WASM_OWN_BYTES, encoded(index)]]
    for place, leaf in enumerate(leaves(tables)):
        if isinstance(leaf, np.ndarray) and leaf.any():
            is_scaled = leaf is tables.network.table and weights.table.dtype == np.int8
            form, *contents = _scaled(weights) if is_scaled else _shortest_form(leaf.reshape(-1))
            stored.append([form, int(index[place, 0]), *contents])
    rules_place = places[id(tables.rules.kind_pages)] - tables.rules._fields.index("kind_pages")
    return {
        "room": WASM_OWN_BYTES,
        "rules": WASM_OWN_BYTES + rules_place * ENTRIES_A_LEAF * _ENTRY_BYTES,
        "spans": int(index[places[id(room.spans)], 0]),
        "end": end,
        "growing": [{"entry": places[id(array)] * ENTRIES_A_LEAF, "itemBytes": array.itemsize} for array in room.text],
        "tables": stored,
    }


def _laid_out(room: Room) -> tuple[NDArray[np.int64], int]:
    """Return the room's index, with its arrays following it in memory, and the address after the last."""
    room_leaves = list(leaves(room))
    index = np.zeros((len(room_leaves), ENTRIES_A_LEAF), np.int64)
    address = _aligned(WASM_OWN_BYTES + index.nbytes)
    for place, leaf in enumerate(room_leaves):
        if isinstance(leaf, np.ndarray):
            index[place] = address, leaf.size
            address = _aligned(address + leaf.nbytes)
        else:
            index[place, 0] = leaf
    return index, address


def _aligned(address: int) -> int:
    return address + -address % _CACHE_LINE


def _scaled(weights: Weights) -> list[Any]:
    """Return the table as a byte for each weight, with the unit in which each row counts."""
    return ["scaled", encoded(weights.table), encoded(weights.steps), encoded(weights.units)]


def _shortest_form(table: NDArray[Any]) -> list[Any]:
    """Return the table in its shortest form: plain, paged (each distinct page once), or sparse (no filler items)."""
    forms: list[list[Any]] = [["plain", encoded(table)]]
    items = table.view(np.uint8).reshape(len(table), -1)
    for filler in (0, 255):
        places = np.flatnonzero((items != filler).any(axis=1)).astype(np.uint32)
        forms.append(["sparse", encoded(places), encoded(table[places]), table.itemsize, table.nbytes, filler])
    if len(table) > CODE_POINTS and not table[CODE_POINTS:].any():
        pages, entries = paged(table[:CODE_POINTS])
        forms.append(["paged", encoded(pages[:-1]), encoded(entries), entries[0].nbytes])
    return min(forms, key=lambda form: sum(len(str(content)) for content in form))


def encoded(data: NDArray[Any] | bytes) -> str:
    return base64.b64encode(data if isinstance(data, bytes) else data.tobytes()).decode()
