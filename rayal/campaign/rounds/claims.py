"""Turns what the arms drew into a round's rows, so that no gap is asked about twice."""

from collections import defaultdict
from collections.abc import Mapping

from rayal.campaign.labels.entry import Arm
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import RoundRow, sentence_of
from rayal.pipeline.selection import Selection
from rayal.text.stretches import Stretch, stretch_id, stretch_in, uncovered


def claimed_rows(drawn: Mapping[Arm, Selection], ledger: Ledger) -> list[RoundRow]:
    """An arm is credited with whatever part of its draw the campaign has already asked for, and buys the rest.

    What was answered before a backup was restored is issued just as it was then, so that those answers fill it.
    """
    taken = defaultdict[str, list[Stretch]](list)
    for entry in ledger.bought.values():
        if entry.state != "released":
            taken[entry.text].append(entry.extent)
    waiting = _waiting(ledger)
    rows: dict[tuple[str, Stretch, Stretch, bool], RoundRow] = {}
    # Whole rows go first, since a stretch can be credited from a row without cutting the row up.
    for arm, selection in sorted(drawn.items(), key=lambda item: item[1].stretches is not None):
        texts = selection.table["text"].to_pylist()
        wanted = selection.stretches or [(0, len(text)) for text in texts]
        for text, domain, (start, end) in zip(texts, selection.domains, wanted, strict=True):
            new = list[Stretch]()
            for part in waiting.get(text, ()):
                if part[0] < end and start < part[1] and uncovered(part, taken[text] + new) == [part]:
                    new.append(part)
            rest = uncovered((start, end), taken[text] + new)
            new += [part for part in rest if part == (start, end) or _is_worth_asking(text[slice(*part)])]
            taken[text] += new
            parts = sorted(part for part in taken[text] if part[0] < end and start < part[1])
            for place, part in enumerate(parts):
                claimed = max(start, part[0]), min(end, part[1])
                row = RoundRow(text=text, domain=domain, arms=[], issued=part in new, suggestion=None, stretch=None)
                if part != (0, len(text)):
                    row["id"] = stretch_id(text, part)
                if "id" in row or (selection.stretches and part in new):
                    row["stretch"] = part
                if claimed != part:
                    row["claimed"] = claimed
                if place:
                    row["continues"] = True
                rows.setdefault((text, part, claimed, place > 0), row)["arms"].append(arm)
    return list(rows.values())


def _is_worth_asking(leftover: str) -> bool:
    """Between two stretches, a space or one letter has no gap but their edges."""
    return len(leftover) > 1 and not leftover.isspace()


def _waiting(ledger: Ledger) -> dict[str, list[Stretch]]:
    """By row, the parts that have answers from a batch that the log has no record of."""
    found = defaultdict[str, list[Stretch]](list)
    for identity, entry in ledger.unissued.items():
        if identity == sentence_of(identity) and any(answer.counts for answer in entry.answers):
            found[entry.text].append(stretch_in(identity) or entry.extent)
    return found
