"""Segment a whole pool."""

import os

from rayal.api.models import load
from rayal.execution.executor import Compute
from rayal.models.segmenter import Segmenter
from rayal.pool.pool import open_pool
from rayal.segmenting.to_parquet import SegmentedPool, segment_to_parquet
from rayal.storage.files import Location


def segment_pool(
    model: Segmenter | Location,
    pool: Location,
    out: Location,
    *,
    text_column: str = "text",
    compute: Compute | None = None,
) -> SegmentedPool:
    """Write a Parquet pool's rows to the new folder `out`, with a column `tokens`. A `Segmenter` obeys its rules."""
    segmenter = model if isinstance(model, Segmenter) else load(model)
    return segment_to_parquet(segmenter, open_pool(os.fspath(pool), text_column), text_column, os.fspath(out), compute)
