"""Build and inspect pools."""

import os
from collections.abc import Sequence

import pyarrow as pa

from rayal.errors import bad_file
from rayal.pool.pool import Columns, Pool, open_pool
from rayal.pool.rows import Chunk, read_shard
from rayal.pool.shards import unsliced
from rayal.pool.sources import Sources
from rayal.pool.survey import survey_chunk
from rayal.pool.writer import SeenTexts, writing_pool
from rayal.stats.profile import Profile, ProfileSummary
from rayal.storage import folders
from rayal.storage.files import Location
from rayal.text.hashing import id_words


class BuiltPool(ProfileSummary):
    """What `rayal pool build` reports. The counts are of what this run wrote, read twice and left out."""

    pool: str
    files: int
    rows: int
    duplicates: int
    unusable: dict[str, int]


class InspectedPool(BuiltPool):
    """What `rayal pool inspect` reports. Here `rows` counts every row, the unusable and repeated ones too."""

    shards: int


def build_pool(sources: Sequence[tuple[str | None, str]], out: str, reader: Sources, append: bool = False) -> BuiltPool:
    """Writes a pool. Each source is a domain (or None) and a path. Of equal texts, the first read is kept."""
    for _, url in sources:
        folders.find(url)
    seen, profile, duplicates = SeenTexts(), Profile(), 0
    columns = Columns(pa.schema([("domain", pa.string())]), "domain")
    if append:
        _read_through(open_pool(out), seen)
    with writing_pool(out, append) as writer:
        for domain, url in sources:
            for chunk in reader.chunks(url, domain):
                is_new = seen.add(id_words(chunk.utf8))
                table = chunk.table.filter(is_new)
                duplicates += len(is_new) - len(table)
                profile.add(survey_chunk(Chunk(table, chunk.texts.take(is_new.nonzero()[0]), chunk.unusable), columns))
                writer.add(table.set_column(0, "text", table.column(0).cast(pa.large_string()).cast(pa.string())))
        if not profile.lines and not append:
            raise bad_file(", ".join(url for _, url in sources), "there are no sentences", "Give a file that has some")
    if reader.bad_rows:
        profile.unusable["bad_row"] = reader.bad_rows.total()
    return {
        "pool": out,
        "files": len(writer.written),
        "rows": profile.lines,
        "duplicates": duplicates,
        "unusable": dict(profile.unusable),
        **profile.summary(),
    }


def inspect_pool(url: Location, text_column: str = "text", domain_column: str | None = None) -> InspectedPool:
    """Reads a whole pool, and counts what is in it."""
    pool = open_pool(os.fspath(url), text_column, domain_column)
    profile, duplicates = _read_through(pool, SeenTexts())
    return {
        "pool": pool.url,
        "files": len(pool.files),
        "shards": len(pool.shards),
        "rows": pool.rows,
        "duplicates": duplicates,
        "unusable": dict(profile.unusable),
        **profile.summary(),
    }


def _read_through(pool: Pool, seen: SeenTexts) -> tuple[Profile, int]:
    profile, duplicates, columns = Profile(), 0, pool.columns.domain_only()
    for shard in unsliced(pool.shards):
        for chunk in read_shard(shard, columns):
            profile.add(survey_chunk(chunk, columns))
            duplicates += int((~seen.add(id_words(chunk.utf8))).sum())
    return profile, duplicates
