"""Build a pool, and count what is in one."""

import os

from rayal.api.values import Texts, taking_values
from rayal.errors import InputError
from rayal.execution.executor import Compute
from rayal.pool import build, inspection
from rayal.pool.sources import SourceOptions
from rayal.storage.files import Location, urls_of

_SHORTEST_CUT = 10


@taking_values(texts=["sources"])
def build_pool(
    sources: Texts,
    out: Location,
    *,
    append: bool = False,
    cut: int | None = None,
    text_column: str = "text",
    domain_column: str | None = None,
    encoding: str | None = None,
    as_is: bool = False,
    compute: Compute | None = None,
) -> inspection.BuiltPool:
    """Write a pool from files or from a list of texts. A file may be given as `DOMAIN=FILE`.

    `text_column` and `domain_column` may be dotted paths. `as_is` takes rows that do not look like plain text.
    """
    if cut is not None and cut < _SHORTEST_CUT:
        raise InputError(f"--cut must be at least {_SHORTEST_CUT}.")
    named = list(map(_with_domain, urls_of(sources)))
    options = SourceOptions(text_column, domain_column, encoding, cut, as_is)
    return build.build_pool(named, os.fspath(out), options, append, compute)


@taking_values(pools=["pool"])
def inspect_pool(
    pool: Texts, *, text_column: str = "text", domain_column: str | None = None
) -> inspection.InspectedPool:
    """Count a pool's rows, domains, lengths, duplicates and unusable rows."""
    return inspection.inspect_pool(pool, text_column, domain_column)


def _with_domain(source: str) -> tuple[str | None, str]:
    """Split `DOMAIN=FILE`. A path that merely holds `=` has no domain."""
    domain, _, url = source.partition("=")
    is_path = "/" in domain or os.path.exists(source)
    if domain and url and not is_path:
        return domain, url
    return None, source
