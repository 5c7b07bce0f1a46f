"""Check items: sentences with known labels, hidden in a team's batch."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from rayal.campaign.labels.answer import voter_of
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.recording import shown_stretch, suggestion_for
from rayal.campaign.labels.rows import BatchRow
from rayal.campaign.team.sharing import check_labels
from rayal.models.segmenter import Segmenter, predict
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence
from rayal.text.stretches import Stretch, part_of, stretch_id


def check_rows(
    ledger: Ledger,
    people: Sequence[str],
    count: int,
    batch: str,
    suggester: Segmenter | None,
    beside: Sequence[BatchRow] = (),
) -> list[BatchRow]:
    """The same checks for everyone, so that people can be compared. Nobody gets one that they labelled themselves.

    They are stretches, of the same lengths, if all the rows that they stand `beside` are.
    """
    # A sentence of a few letters says little about anyone, so the longer half of twice as many is taken.
    drawn = check_labels(ledger, 2 * count if people else 0, batch)
    labels = sorted(drawn, key=lambda label: -len(label.text))[:count]
    rows = []
    for label in labels:
        entry = ledger.checked(sentence_id(label.text))
        assert entry is not None
        seen = {*(answer.voter for answer in entry.answers), *entry.awaited}
        rows.append(
            BatchRow(text=label.text, suggestion=None, annotators=[p for p in people if voter_of(p) not in seen])
        )
    if beside and all(stretches := [row.get("stretch") for row in beside]):
        lengths = (end - start for start, end in cycle(filter(None, stretches)))
        for row, label, length in zip(rows, labels, lengths, strict=False):
            row["stretch"] = _middle_words(label, length)
            row["id"] = stretch_id(label.text, row["stretch"])
    if suggester:
        # The model was trained on these labels, so its cut is nearly always right, and would pass anyone who says
        # `ok` unread. Its least certain gap is turned over, which is the kind of mistake that it really makes.
        for row, label, (cut, logits) in zip(
            rows, labels, predict(suggester.model, [s.text for s in labels]), strict=True
        ):
            start, end = asked = shown_stretch(row)
            gaps = bytearray(cut.gaps)
            if part_of(cut, asked) == part_of(label, asked):
                gaps[start + int(np.abs(logits[start : end - 1]).argmin())] ^= 1
            row["suggestion"] = suggestion_for(row, Sentence(cut.text, bytes(gaps)))
    return [row for row in rows if row["annotators"]]


def _middle_words(label: Sentence, length: int) -> Stretch:
    """The shortest run of whole words that covers so many code points, and at least four, in the label's middle."""
    start = max((len(label.text) - (length := max(length, 4))) // 2, 0)
    spans = [span for span in label.spans if span[1] > start and span[0] < start + length]
    return spans[0][0], spans[-1][1]
