"""Whether a sentence is in dispute, and what the lead is offered for it."""

from rayal.campaign.labels.answer import Answer
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.votes import by_gap
from rayal.text.sentence import BREAK, UNKNOWN, Sentence
from rayal.text.stretches import Stretch, part_of


def disputed_label(entry: Entry) -> Answer | None:
    """The label that counting at each gap gives, if that leaves a gap for the lead to settle."""
    if (label := entry.winner) is None:
        return None
    label = by_gap(entry.answers) if label.ballot and len(entry.answers) > 1 else label
    return label if entry.unsettled(label) else None


def asked(entry: Entry) -> Stretch:
    """The part of the sentence that annotators were asked about."""
    return (entry.issue and entry.issue.stretch) or (0, len(entry.text))


def offered(entry: Entry, label: Answer) -> Sentence:
    """The asked part of a label, as a suggestion. An unknown gap takes the model's cut, or breaks beside a space."""
    text = entry.text
    guesses = (entry.issue and entry.issue.suggestion) or bytes([UNKNOWN]) * (len(text) - 1)
    gaps = (
        gap if gap != UNKNOWN else guess if guess != UNKNOWN else text[at].isspace() != text[at + 1].isspace()
        for at, (gap, guess) in enumerate(zip(label.gaps or b"", guesses, strict=True))
    )
    return part_of(Sentence(text, bytes(gaps)), asked(entry))


def is_offer(entry: Entry, labels: Sentence) -> bool:
    """Whether these labels are just what `rayal disputes` suggests for the sentence."""
    winner = disputed_label(entry) and entry.winner
    return winner is not None and part_of(labels, asked(entry)) == offered(entry, winner)


def with_tied_edges(entry: Entry, ruling: bytes) -> bytes:
    """A ruling that does not mark a disputed edge of a stretch says that it is a break, as any answer does."""
    (start, end), label = asked(entry), disputed_label(entry)
    edges = {start - 1, end - 1} & {*entry.unsettled(label)} if label else set()
    return bytes(BREAK if at in edges and gap == UNKNOWN else gap for at, gap in enumerate(ruling))
