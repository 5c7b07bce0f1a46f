"""Check items: sentences with known labels, hidden in a team's batch."""

from collections.abc import Sequence

import numpy as np

from rayal.campaign.labels.answer import voter_of
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import BatchRow, gaps_to_text
from rayal.campaign.rounds.team import check_labels
from rayal.models.segmenter import Segmenter, predict
from rayal.text.ids import sentence_id


def check_rows(
    ledger: Ledger, people: Sequence[str], count: int, batch: str, suggester: Segmenter | None
) -> list[BatchRow]:
    """The same checks for everyone, so that people can be compared. Nobody gets one that they labelled themselves."""
    # A sentence of a few letters says little about anyone, so the longer half of twice as many is taken.
    drawn = check_labels(ledger, 2 * count if people else 0, batch)
    labels = sorted(drawn, key=lambda label: -len(label.text))[:count]
    rows = []
    for label in labels:
        seen = {answer.voter for answer in ledger.parts["seed"][sentence_id(label.text)].answers}
        rows.append(
            BatchRow(text=label.text, suggestion=None, annotators=[p for p in people if voter_of(p) not in seen])
        )
    if suggester:
        # The model was trained on these labels, so its cut is nearly always right, and would pass anyone who says
        # `ok` unread. Its least certain gap is turned over, which is the kind of mistake that it really makes.
        for row, label, (cut, logits) in zip(
            rows, labels, predict(suggester.model, [s.text for s in labels]), strict=True
        ):
            gaps = bytearray(cut.gaps)
            if cut == label:
                gaps[int(np.abs(logits).argmin())] ^= 1
            row["suggestion"] = gaps_to_text(bytes(gaps))
    return [row for row in rows if row["annotators"]]
