"""Draw the pool's lines that a teacher reads. They have the lowest ids, so the draw is the same for any sharding."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pyarrow as pa

from rayal.execution.runner import Runner
from rayal.pool.pool import Columns, Pool
from rayal.pool.rows import read_shard
from rayal.pool.shards import Shard
from rayal.pool.survey import surveyed
from rayal.selection.guards.applying import apply_guards, guards_for
from rayal.selection.guards.base import Guard, GuardInputs, Lines
from rayal.selection.held_out import HeldOut
from rayal.settings import Selecting
from rayal.text.fingerprints import Fingerprints
from rayal.text.hashing import id_words
from rayal.wording import many

log = logging.getLogger(__name__)

_TEXT_ONLY = Columns(pa.schema([]), None)
_SPARE = 1.25  # more is drawn than is wanted, since the guards drop some


@dataclass(frozen=True)
class Sample:
    """Distinct lines of a pool, in the order of their ids, and how many of the drawn rows were dropped, and why."""

    texts: list[str]
    left_out: dict[str, int]


@dataclass(frozen=True)
class _Draw:
    share: float
    guards: tuple[Guard, ...]


def sample_of(pool: Pool, code_points: int, held_out: HeldOut, runner: Runner, skip_corrupt: bool = False) -> Sample:
    """Draw up to this many code points of lines that give no held-out text away. No label has a say in it."""
    pool, profile = surveyed(replace(pool, columns=_TEXT_ONLY), runner, skip_corrupt)
    settings, known = Selecting(min_length="off", max_length="off"), Fingerprints.of(held_out.texts)
    guards = guards_for(GuardInputs(settings, profile, known, None))
    draw = _Draw(_SPARE * code_points / max(profile.code_points, 1), guards)
    lines: dict[int, str] = {}
    left_out: Counter[str] = Counter()
    for _, (found, dropped) in runner.map("sample", sample_shard, draw, pool.shards, reads=pool.url):
        lines |= found
        left_out += dropped
    pool.check_unchanged()
    texts = [lines[key] for key in sorted(lines)]
    is_leak = held_out.given_away_by(texts)
    left_out += Counter(held_out=int(is_leak.sum()))
    texts = list(compress(texts, ~is_leak))
    texts = texts[: np.searchsorted(np.cumsum([len(text) for text in texts]), code_points, "right")]
    counts = "".join(f", {count:,} {reason.replace('_', ' ')} left out" for reason, count in sorted(left_out.items()))
    log.info("The sample has %s, %s code points%s", many(len(texts), "sentence"), f"{sum(map(len, texts)):,}", counts)
    return Sample(texts, dict(sorted(left_out.items())))


def sample_shard(draw: _Draw, shard: Shard) -> tuple[dict[int, str], Counter[str]]:
    """Return a shard's part of the sample, by the high word of each id, and a count of the rows that were dropped."""
    lines: dict[int, str] = {}
    left_out: Counter[str] = Counter()
    for chunk in read_shard(shard, _TEXT_ONLY):
        ids = id_words(chunk.utf8)
        rows = np.flatnonzero(ids[:, 0] <= draw.share * 2.0**64)
        passed, dropped = apply_guards(draw.guards, Lines(chunk.texts.take(rows), ids[rows]))
        rows = rows[passed]
        left_out += Counter({reason: int(mask.sum()) for reason, mask in dropped.items()})
        texts = (text.decode() for text in chunk.table.column(0).take(rows).to_pylist())
        lines.update(zip(ids[rows, 0].tolist(), texts, strict=True))
    return lines, left_out
