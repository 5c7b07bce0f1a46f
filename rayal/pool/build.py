"""Build and inspect pools."""

import os
import unicodedata
from collections.abc import Sequence

import pyarrow as pa

from rayal.errors import bad_file
from rayal.pool.pool import Columns, Pool, open_pool
from rayal.pool.rows import Chunk, read_shard
from rayal.pool.shards import unsliced
from rayal.pool.sources import Sources
from rayal.pool.survey import MAX_DOMAINS, survey_chunk
from rayal.pool.writer import SeenTexts, writing_pool
from rayal.stats.profile import Profile, ProfileSummary
from rayal.storage import folders
from rayal.storage.files import Location
from rayal.text.hashing import id_words

LONG_ROW, SUGGESTED_CUT = 300, 150
"""A pool's rows count as long when those over the first length hold a third of its text."""


class BuiltPool(ProfileSummary):
    """What `rayal pool build` reports. The counts are of what this run wrote, read twice and left out."""

    pool: str
    files: int
    rows: int
    duplicates: int
    unusable: dict[str, int]
    advice: list[str]
    """What to do about rows that are long, and about domains that look mistyped."""


class InspectedPool(BuiltPool):
    """What `rayal pool inspect` reports. Here `rows` counts every row, the unusable and repeated ones too."""

    shards: int


def build_pool(sources: Sequence[tuple[str | None, str]], out: str, reader: Sources, append: bool = False) -> BuiltPool:
    """Writes a pool. Each source is a domain (or None) and a path. Of equal texts, the first read is kept."""
    for _, url in sources:
        folders.find(url)
    seen, profile, duplicates = SeenTexts(), Profile(), 0
    columns = Columns(pa.schema([("domain", pa.string())]), "domain")
    domains = set(_read_through(open_pool(out), seen)[0].domains if append else ())
    with writing_pool(out, append) as writer:
        for domain, url in sources:
            for chunk in reader.chunks(url, domain):
                is_new = seen.add(id_words(chunk.utf8))
                table = chunk.table.filter(is_new)
                duplicates += len(is_new) - len(table)
                profile.add(survey_chunk(Chunk(table, chunk.texts.take(is_new.nonzero()[0]), chunk.unusable), columns))
                if len(profile.domains.keys() | domains) > MAX_DOMAINS:
                    cause = f"this gives the pool more than the limit of {MAX_DOMAINS:,} domains"
                    raise bad_file(url, cause, f"Give its rows one domain, as in all={url}")
                writer.add(table.set_column(0, "text", table.column(0).cast(pa.large_string()).cast(pa.string())))
        if not profile.lines and not append:
            remedy = "Give a file that has some"
            if profile.unusable["oversized"] and not reader.cut:
                remedy = f"Cut its long texts into rows with --cut {SUGGESTED_CUT}"
            raise bad_file(", ".join(url for _, url in sources), "there are no sentences", remedy)
    if reader.bad_rows:
        profile.unusable["bad_row"] = reader.bad_rows.total()
    return {
        "pool": out,
        "files": len(writer.written),
        "rows": profile.lines,
        "duplicates": duplicates,
        "unusable": dict(profile.unusable),
        "advice": (_advice_after_cutting(profile, reader.cut) if reader.cut else _advice(profile)) + _alike(profile),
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
        "advice": _advice(profile) + _alike(profile),
        **profile.summary(),
    }


def _advice(profile: Profile) -> list[str]:
    advice, cutting = [], f"`rayal pool build --cut {SUGGESTED_CUT}`"
    in_long_rows = sum(length * count for length, count in profile.lengths.items() if length > LONG_ROW)
    if 3 * in_long_rows > profile.code_points:
        advice.append(
            f"{in_long_rows / profile.code_points:.0%} of the text is in rows of over {LONG_ROW} code points, which "
            f"are slow to label. Cut them with {cutting}, or buy only stretches of them with --partial."
        )
    if oversized := profile.unusable["oversized"]:
        advice.append(f"Texts over the limit for a sentence are left out ({oversized:,}). Keep them with {cutting}.")
    return advice


def _advice_after_cutting(profile: Profile, size: int) -> list[str]:
    over = sum(count for length, count in profile.lengths.items() if length > size)
    advice = (
        f"Rows with no space or punctuation to cut at stay longer than {size:,} code points ({over:,} of them). "
        "With --partial, annotators are asked about only stretches of them."
    )
    return [advice] if over else []


def _alike(profile: Profile) -> list[str]:
    """Letter case can tell two domains apart, so those that look alike are named, and not merged."""
    first: dict[str, str] = {}
    for name in sorted(profile.domains):
        if (other := first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)) != name:
            return [f"The domains {other!r} and {name!r} are counted apart. If they are one, correct the source."]
    return []


def _read_through(pool: Pool, seen: SeenTexts) -> tuple[Profile, int]:
    profile, duplicates, columns = Profile(), 0, pool.columns.domain_only()
    for shard in unsliced(pool.shards):
        for chunk in read_shard(shard, columns):
            profile.add(survey_chunk(chunk, columns))
            duplicates += int((~seen.add(id_words(chunk.utf8))).sum())
    return profile, duplicates
