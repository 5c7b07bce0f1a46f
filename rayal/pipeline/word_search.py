"""Find a few rows of the pool that hold a given word."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rayal.execution.runner import Runner
from rayal.models.model import Model
from rayal.pipeline.plan import Exclusions
from rayal.pool.pool import Columns, Pool
from rayal.pool.rows import domains_of, read_shard
from rayal.pool.shards import Shard
from rayal.selection.guards.base import Guard, Lines
from rayal.selection.guards.chain import apply_guards
from rayal.selection.held_out import HeldOut
from rayal.selection.pieces import pieces_of
from rayal.text.id_hashes import id_words
from rayal.text.packed import Packed
from rayal.text.stretches import Stretch

ROWS_A_WORD = 5
_CANDIDATES = 50
_CONTEXT = 6  # code points that a stretch shows at least, on each side of the word


@dataclass(frozen=True, order=True)
class Holder:
    """A row that holds a word. Ids are hashes, so the rows with the lowest are a sample that no sharding changes."""

    id: int
    text: str
    domain: str


@dataclass(frozen=True)
class _Search:
    words: Sequence[str]
    columns: Columns
    guards: tuple[Guard, ...]


def rows_holding(
    words: Sequence[str], pool: Pool, guards: tuple[Guard, ...], exclusions: Exclusions, runner: Runner
) -> dict[str, list[Holder]]:
    """Return a few short rows for each word. None is a near-copy of another, and the exclusions bar none."""
    candidates: list[list[Holder]] = [[] for _ in words]
    search = _Search(words, pool.columns, guards)
    for _, in_shard in runner.map("search", search_shard, search, pool.shards, reads=pool.url):
        candidates = [_lowest(so_far + more) for so_far, more in zip(candidates, in_shard, strict=True)]
    avoided = HeldOut(exclusions.avoided)
    taken: list[str] = []
    rows: dict[str, list[Holder]] = {word: [] for word in words}
    for word, holders in zip(words, candidates, strict=True):
        is_barred = exclusions.bars(Packed.of([holder.text for holder in holders]))
        for holder in sorted(compress(holders, ~is_barred), key=lambda holder: len(holder.text)):
            line = Packed.of([holder.text])
            is_copy = avoided.copied_by(line)[0] or HeldOut(taken).copied_by(line)[0]
            if not is_copy and len(rows[word]) < ROWS_A_WORD:
                rows[word].append(holder)
                taken.append(holder.text)
    return rows


def search_shard(search: _Search, shard: Shard) -> list[list[Holder]]:
    """Return each word's candidates in one shard."""
    candidates: list[list[Holder]] = [[] for _ in search.words]
    for chunk in read_shard(shard, search.columns):
        ids = id_words(chunk.utf8)
        for index, word in enumerate(search.words):
            rows = np.flatnonzero(pc.match_substring(chunk.table.column(0), word).to_numpy())
            passed, _ = apply_guards(search.guards, Lines(chunk.texts.take(rows), ids[rows]))
            rows = rows[passed]
            holders = _holders(chunk.table.take(rows), ids[rows, 0].tolist(), search.columns)
            candidates[index] = _lowest(candidates[index] + holders)
    return candidates


def stretch_around(word: str, text: str, model: Model) -> Stretch:
    """Return a stretch that holds the word and some context, and whose edges are breaks that the model is sure of."""
    packed = Packed.of([text])
    edges = pieces_of(packed, model.logits(packed)).offsets.tolist()
    place = text.index(word)
    start = max((edge for edge in edges if edge <= place - _CONTEXT), default=0)
    end = min((edge for edge in edges if edge >= place + len(word) + _CONTEXT), default=len(text))
    return start, end


def _holders(rows: pa.Table, ids: Sequence[int], columns: Columns) -> list[Holder]:
    domains, indices = domains_of(rows, columns)
    texts = [text.decode() for text in rows.column(0).to_pylist()]
    return list(map(Holder, ids, texts, (domains[index] for index in indices)))


def _lowest(holders: Sequence[Holder]) -> list[Holder]:
    return sorted(set(holders))[:_CANDIDATES]
