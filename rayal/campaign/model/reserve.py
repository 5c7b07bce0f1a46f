"""The rows of the pool that are kept for the validation and test sets, long before they are bought.

Nothing chooses them or learns from their text. So each set is a uniform sample, however late its rows are bought.
"""

import math
from itertools import compress

from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import Part, SetOrderRow
from rayal.campaign.model.random_rows import Sampler
from rayal.campaign.sizes import HELD_OUT, random_row_length
from rayal.selection.held_out import HeldOut

_FEWEST = 3

Reserve = dict[Part, list[SetOrderRow]]


def reserve_of(sampler: Sampler, ledger: Ledger) -> Reserve:
    """Draw the rows of each set that the campaign buys, in the order of buying. The same pool gives the same rows."""
    settings, profile = sampler.settings, sampler.survey.profile
    row_length = random_row_length(settings, profile.mean_length)
    reserve: Reserve = {}
    for part, (share, code_points) in HELD_OUT.items():
        if not ledger.is_given(part):
            size = max(math.ceil(min(code_points / row_length, share * profile.lines)), _FEWEST)
            reserve[part] = sampler.rows(part, size, texts_of(reserve))
    return reserve


def unbought(reserve: Reserve, part: Part, ledger: Ledger) -> list[SetOrderRow]:
    """Return the rows that the set may still buy. Given labels, or a changed pool, can rule some out."""
    own = ledger.parts[part].values()
    if sum(entry.shown for entry in own if entry.state != "cancelled") >= HELD_OUT[part].code_points:
        return []
    own_texts = {entry.text for entry in own}
    rows = [row for row in reserve.get(part, ()) if row["text"] not in own_texts]
    others = [entry.text for name, entries in ledger.parts.items() if name != part for entry in entries.values()]
    return list(compress(rows, ~HeldOut(others).given_away_by([row["text"] for row in rows]))) if rows else []


def texts_of(reserve: Reserve) -> list[str]:
    return [row["text"] for rows in reserve.values() for row in rows]
