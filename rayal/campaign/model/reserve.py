"""The rows of the pool that are kept for the validation and test sets, long before they are bought.

Nothing chooses them or learns from their text. So each set is a uniform sample, however late its rows are bought.
"""

import math
from itertools import compress

from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import Part, SetOrderRow
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.sizes import HELD_OUT
from rayal.execution.runner import Runner
from rayal.pipeline.planning import Exclusions
from rayal.pipeline.selection import select
from rayal.pool.pool import Pool
from rayal.selection.held_out import HeldOut
from rayal.settings import Selecting
from rayal.stats.profile import Profile
from rayal.text.ids import sentence_id
from rayal.text.packed import Packed

_FEWEST = 3

Reserve = dict[Part, list[SetOrderRow]]


def reserve_of(pool: Pool, profile: Profile, ledger: Ledger, settings: CampaignSettings, runner: Runner) -> Reserve:
    """Draw the rows of each set that the campaign buys, in the order of buying. The same pool gives the same rows."""
    reserve: Reserve = {}
    for part, (share, code_points) in HELD_OUT.items():
        if not ledger.is_given(part) and not (settings.per_arm and ledger.labels(part)):
            size = max(math.ceil(min(code_points / profile.mean_length, share * profile.lines)), _FEWEST)
            size = settings.n if settings.per_arm else size
            reserve[part] = random_rows(pool, profile, part, size, texts_of(reserve), settings, runner)
    return reserve


def random_rows(
    pool: Pool, profile: Profile, part: Part, size: int, taken: list[str], settings: CampaignSettings, runner: Runner
) -> list[SetOrderRow]:
    """Draw rows for a set, away from the `taken` texts, their copies and their near-copies."""
    selecting = Selecting(n=size, strategy="random", seed=settings.seed)
    drawn = select(pool, profile, None, Exclusions.of(selecting, held_out=taken), selecting, runner)
    rows = zip(drawn.table["text"].to_pylist(), drawn.domains, strict=True)
    return [SetOrderRow(text=text, suggestion=None, domain=domain, part=part) for text, domain in rows]


def unbought(reserve: Reserve, part: Part, ledger: Ledger) -> list[SetOrderRow]:
    """Return the rows that the set may still buy. Given labels, or a changed pool, can rule some out."""
    own = ledger.parts[part]
    if sum(len(entry.text) for entry in own.values() if entry.state != "cancelled") >= HELD_OUT[part].code_points:
        return []
    rows = [row for row in reserve.get(part, ()) if sentence_id(row["text"]) not in own]
    others = [entry.text for name, entries in ledger.parts.items() if name != part for entry in entries.values()]
    return list(compress(rows, ~HeldOut(others).copied_by(Packed.of([row["text"] for row in rows])))) if rows else []


def texts_of(reserve: Reserve) -> list[str]:
    return [row["text"] for rows in reserve.values() for row in rows]
