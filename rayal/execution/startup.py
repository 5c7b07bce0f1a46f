"""Chooses where a job runs, and starts that executor. A job that is shorter than Ray's start runs in this process."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from rayal.execution.executor import Compute, Executor, is_on_cluster
from rayal.models import KINDS

_SECONDS_TO_START = 4
_POOL_BYTES_A_SECOND, _LABEL_BYTES_A_SECOND = 24 << 20, 12 << 20  # of Parquet; and of labels, for one replica


_launched: ContextVar[dict[Compute, Executor]] = ContextVar("launched")


def suited(compute: Compute | None, pool_bytes: float, label_bytes: float, settings: Mapping[str, Any]) -> Compute:
    """Return where to run a job of this size. A choice of the user's stands, and so does a cluster.

    Only the built-in models' time is known.
    """
    from rayal.settings.training import Training  # `rayal --help` does not wait for pydantic

    compute = compute or Compute()
    settings = dict(Training()) | {name: value for name, value in settings.items() if value}
    is_known = settings["model"] in KINDS and not (settings["mix"] or settings.get("teacher"))
    if not is_known or settings["device"] == "cuda":
        return compute
    seconds = label_bytes * settings["replicas"] / _LABEL_BYTES_A_SECOND + pool_bytes / _POOL_BYTES_A_SECOND
    return inline_if_short(compute, seconds)


def inline_if_short(compute: Compute | None, seconds: float, even_on_a_cluster: bool = False) -> Compute:
    """Return where to run a job that would take this long. A choice of the user's stands.

    So does the cluster that the program is on, unless the job has files that its workers may not see.
    """
    compute = compute or Compute()
    user_has_chosen = compute != Compute()
    stays_on_cluster = is_on_cluster(compute) and not even_on_a_cluster
    if user_has_chosen or stays_on_cluster or seconds >= _SECONDS_TO_START:
        return compute
    return Compute(inline=True)


def bytes_in(*urls: str) -> float:
    """Return the size of these files and folders. Only local ones can be sized without a wait: any other is endless."""
    if not all(map(os.path.exists, urls)):
        return float("inf")
    return sum(file.stat().st_size for url in urls for file in (Path(url), *Path(url).rglob("*")) if file.is_file())


def start(compute: Compute) -> Executor:
    """Return the executor that `compute` asks for."""
    if compute.inline:
        from rayal.execution.inline import InlineExecutor

        return InlineExecutor()
    if is_on_cluster(compute):
        from rayal.execution.on_ray import RayExecutor  # importing Ray takes a second

        return RayExecutor(compute)
    from rayal.execution.private_executor import PrivateExecutor

    return _launched.get({}).pop(compute, None) or PrivateExecutor(compute)


@contextmanager
def head_start(compute: Compute) -> Iterator[None]:
    """Launch a private Ray now for `start` to hand over, so that it comes up while the caller imports and reads."""
    launched = {} if compute.inline or is_on_cluster(compute) else {compute: start(compute)}
    token = _launched.set(launched)
    try:
        yield
    finally:
        _launched.reset(token)
        for unused in launched.values():
            unused.close()
