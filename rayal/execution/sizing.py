"""Ray takes some seconds to start, so a job that is shorter than that runs in this process."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rayal.execution.executor import Compute, is_on_cluster

_SECONDS_TO_START = 4
_POOL_BYTES_A_SECOND, _LABEL_BYTES_A_SECOND = 8 << 20, 8 << 20  # of Parquet; and of labels, for one replica
_USUAL_REPLICAS = 10


def suited(compute: Compute | None, pool: str | None, labels: Iterable[str], settings: Mapping[str, Any]) -> Compute:
    """Return where to run a job on these files. A choice of the user's stands, and so does a cluster.

    Only local files can be sized without a wait, and only the built-in models' time is known.
    """
    compute = compute or Compute()
    is_known = (settings.get("model") or "feedforward") in ("feedforward", "perceptron") and not settings.get("mix")
    if compute != Compute() or is_on_cluster(compute) or not is_known or settings.get("device") == "cuda":
        return compute
    training = sum(map(_bytes_in, labels)) * (settings.get("replicas") or _USUAL_REPLICAS) / _LABEL_BYTES_A_SECOND
    scanning = _bytes_in(pool) / _POOL_BYTES_A_SECOND if pool else 0
    return Compute(inline=True) if training + scanning < _SECONDS_TO_START else compute


def _bytes_in(url: str) -> float:
    if os.path.isdir(url):
        return sum(file.stat().st_size for file in Path(url).rglob("*") if file.is_file())
    return os.path.getsize(url) if os.path.isfile(url) else float("inf")
