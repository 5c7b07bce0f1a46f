"""Count what is in a pool, and advise on it."""

import os
import unicodedata

import numpy as np

from rayal.pool.findings import profile_of
from rayal.pool.pool import Pool, open_pool
from rayal.pool.rows import read_shard
from rayal.pool.shards import unsliced
from rayal.stats.profile import Profile, ProfileSummary
from rayal.storage.files import Location
from rayal.text.id_hashes import id_words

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


def inspect_pool(url: Location, text_column: str = "text", domain_column: str | None = None) -> InspectedPool:
    """Reads a whole pool, and counts what is in it."""
    pool = open_pool(os.fspath(url), text_column, domain_column)
    profile, duplicates = _read_through(pool)
    return {
        "pool": pool.url,
        "files": len(pool.files),
        "shards": len(pool.shards),
        "rows": pool.rows,
        "duplicates": duplicates,
        "unusable": dict(profile.unusable),
        "advice": advice_on(profile),
        **profile.summary(),
    }


def advice_on(profile: Profile, cut: int | None = None) -> list[str]:
    """Says what to do about rows that are long, even after a `cut`, and about domains that look mistyped."""
    return (_advice_after_cutting(profile, cut) if cut else _advice(profile)) + _alike(profile)


def _advice(profile: Profile) -> list[str]:
    advice = []
    cutting = f"`rayal pool build --cut {SUGGESTED_CUT}`"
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
    """Points out two domains whose names look alike. They are not merged, since letter case may be meant."""
    first_spellings: dict[str, str] = {}
    for name in sorted(profile.domains):
        folded = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        other = first_spellings.setdefault(folded, name)
        if other != name:
            return [f"The domains {other!r} and {name!r} are counted apart. If they are one, correct the source."]
    return []


def _read_through(pool: Pool) -> tuple[Profile, int]:
    """Returns the pool's profile, and the number of its rows that repeat another."""
    profile = Profile()
    columns = pool.columns.domain_only()
    ids = np.empty(pool.rows, np.uint64)
    count = 0
    for shard in unsliced(pool.shards):
        for chunk in read_shard(shard, columns):
            profile.add(profile_of(chunk, columns))
            ids[count : count + len(chunk.table)] = id_words(chunk.utf8)[:, 0]
            count += len(chunk.table)
    ids = ids[:count]
    ids.sort()
    return profile, int(np.count_nonzero(ids[1:] == ids[:-1]))
