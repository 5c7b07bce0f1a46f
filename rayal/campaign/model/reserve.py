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

_FEWEST_ROWS = 3

Reserve = dict[Part, list[SetOrderRow]]


def reserve_of(sampler: Sampler, ledger: Ledger) -> Reserve:
    """Draw the rows of each set that the campaign buys, in the order of buying. The same pool gives the same rows."""
    settings, profile = sampler.settings, sampler.survey.profile
    row_length = random_row_length(settings, profile.mean_length)
    reserve: Reserve = {}
    for part, (share, code_points) in HELD_OUT.items():
        if ledger.is_given(part):
            continue
        rows_when_whole = code_points / row_length
        size = max(math.ceil(min(rows_when_whole, share * profile.lines)), _FEWEST_ROWS)
        reserve[part] = sampler.rows(part, size, texts_of(reserve))
    return reserve


def unbought(reserve: Reserve, part: Part, ledger: Ledger) -> list[SetOrderRow]:
    """Return the reserved rows that the set may still buy, or none once it is whole.

    Labels that the user brought, or a changed pool, can leave a reserved row too like a sentence of another set.
    """
    entries = ledger.parts[part].values()
    bought_code_points = sum(entry.shown for entry in entries if entry.state != "cancelled")
    if bought_code_points >= HELD_OUT[part].code_points:
        return []
    bought_texts = {entry.text for entry in entries}
    rows = [row for row in reserve.get(part, ()) if row["text"] not in bought_texts]
    if not rows:
        return []
    other_sets = [entry.text for name, others in ledger.parts.items() if name != part for entry in others.values()]
    is_spoilt = HeldOut(other_sets).given_away_by([row["text"] for row in rows])
    return list(compress(rows, ~is_spoilt))


def texts_of(reserve: Reserve) -> list[str]:
    return [row["text"] for rows in reserve.values() for row in rows]
