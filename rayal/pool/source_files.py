"""List the files that a pool is built from, in the order in which they are read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from rayal.formats import FORMATS
from rayal.io import signatures
from rayal.pool.live_files import live_files
from rayal.pool.pool import Columns, Pool, may_be_parquet, open_pool
from rayal.pool.shards import FilePart
from rayal.storage import files, folders
from rayal.storage.urls import own_link


@dataclass(frozen=True)
class SourceFile:
    """One file of text, which may be an archive of several."""

    url: str
    size: int
    stamp: str
    domain: str | None
    """This is the domain that the user gave to all its rows."""
    is_named: bool = False
    """Whether the user named this very file, and not a folder or a glob that holds it."""
    is_beside_parquet: bool = False
    parquet: tuple[FilePart, Columns] | None = None
    """A file that was found among Parquet files only has this. It shares their columns and their partitions."""


def source_files(url: str, domain: str | None, text_column: str, domain_column: str | None) -> Iterator[SourceFile]:
    """Yield the file at this URL, or those of its folder or glob."""
    live = live_files(url)
    names = list(live.details)
    tables = [name for name in names if may_be_parquet(name)]
    if tables and all(map(is_parquet, tables)):
        pool = open_pool(url, text_column, domain_column)
        for part in whole_files(pool):
            yield SourceFile(part.file.url, part.file.size, part.file.stamp, domain, parquet=(part, pool.columns))
        names = sorted({*names} - {*tables})
    else:
        live.report_held_out(url)
    for name in names:
        details = live.details[name]
        yield SourceFile(name, details["size"], folders.stamp_of(details), domain, name == url, bool(tables))


def whole_files(pool: Pool) -> list[FilePart]:
    """Return each of the pool's files as one part, since a row's number counts from the start of its file."""
    groups: Counter[str] = Counter()
    for part in (part for shard in pool.shards for part in shard):
        groups[part.file.url] = max(groups[part.file.url], part.groups.stop)
    return [FilePart(file, range(groups[file.url])) for file in pool.files if groups[file.url]]


def is_parquet(url: str) -> bool:
    """Say whether a file is Parquet by its first bytes, or by its name, so that a damaged one is refused as such."""
    if own_link(url).lower().endswith(FORMATS["parquet"].extensions):
        return True
    with files.opened(url, read_ahead=1) as stream:
        return stream.read(4) == signatures.PARQUET
