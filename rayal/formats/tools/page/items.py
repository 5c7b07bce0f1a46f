"""What the page is given, and what it gives back. static/types.d.ts says the same to the page's scripts."""

from collections.abc import Iterable
from typing import Final, Literal, NamedTuple, NotRequired, TypedDict

from rayal.formats.text.raw_text import gaps_to_cut
from rayal.stats.accuracy import Accuracy
from rayal.text.ids import sentence_id
from rayal.text.sentence import Sentence
from rayal.text.stretches import Stretch

VERSION: Final = 1
_GAP_MARKS = b"01?"
_TO_MARKS = bytes.maketrans(bytes(range(3)), _GAP_MARKS)
_FROM_MARKS = bytes.maketrans(_GAP_MARKS, bytes(range(3)))

Stage = Literal["running", "closing", "failing", "finished"]
"""Where a served campaign stands. One that is closing plans no more batches, but has rows out or a model to train."""


class Saved(TypedDict):
    """A row that a person has accepted or skipped. It has exactly one of `segmented` and `partial`."""

    id: str
    text: str
    segmented: NotRequired[str]
    """Holds escaped pipe text, or `skip`."""
    partial: NotRequired[str]
    """Holds KyTea's notation for the whole text, when a gap is unsure or only a stretch was asked."""
    annotator: str | None
    comment: str
    seconds: float
    """Counts the time spent on the row over all visits, without the time when the tab was hidden or idle."""
    corrections: int
    """Counts the gaps that differ from the suggestion."""
    answered_at: int
    """Counts milliseconds since the epoch, and is always above that of the row's previous answer."""
    replaces: NotRequired[list[int]]
    """Lists the `answered_at` of the row's earlier answers that the page knew of."""
    issue: NotRequired[str]
    was: NotRequired[str]


class OtherAnswer(TypedDict):
    """One person's answer to a disputed row. `gaps` is written as a suggestion is, and is None for a skip."""

    name: str
    gaps: str | None
    comment: str | None


class Item(TypedDict):
    """One row to annotate. It says nothing of why the row was chosen."""

    id: str
    text: str
    suggestion: str | None
    """Has `0`, `1` or `?` for each gap between two code points. In a dispute, the lead must settle each `?`."""
    allowed: str
    """Has `1` for each gap where a break may fall, and `0` for one inside a cluster or an emoji."""
    stretch: list[int] | None
    """Gives the start and the end, in code points, of the part that is asked for.

    If the id names it too, only a little of the rest is shown, and its edges are asked for as well.
    """
    needs_cut: NotRequired[list[int]]
    """Lists the gaps of a long row with no suggestion, of which one must be a break unless a comment says why."""
    annotator: NotRequired[str]
    issue: NotRequired[str]
    was: NotRequired[str]
    source: NotRequired[str]
    """Says where an audited label is from."""
    answers: NotRequired[list[OtherAnswer]]
    saved: NotRequired[Saved]


class Totals(TypedDict):
    """A person's work over the whole campaign. `pay` is None if it has no prices."""

    rows: int
    pay: float | None
    currency: str


class Member(Totals):
    """One person, as the lead sees them. Unsigned work has the empty name."""

    name: str
    recent: list[tuple[int, int]]
    """Has the rows of each recent quarter of an hour, after its start in seconds. The browser knows what today is."""
    out: int
    hours: float
    overlooked: float | None
    far_off: str | None
    is_retracted: bool
    retracted: int
    """Counts the rows that were retracted."""


class CurvePoint(Accuracy):
    """The accuracy of a model that learnt from so many labels."""

    labels: int


class Overview(TypedDict):
    """What the lead's page says of the campaign."""

    round: int
    budget: float
    budget_used: float
    budget_unit: str
    hours: float
    has_model: bool
    accuracy: Accuracy | None
    curve: list[CurvePoint]
    to_pay: float | None
    money_out: float | None
    currency: str
    rows_out: int
    disputes: int
    rejected: int
    people: list[Member]
    uncounted: NotRequired[int]
    """Counts the answers that are saved, and not in these figures yet."""
    reason: NotRequired[str | None]
    """Says why the campaign is failing or has finished."""


class PageData(TypedDict):
    """Everything that one page shows. The items are shown in this order."""

    version: Literal[1]
    key: str
    """Names the progress that the browser keeps. No two pages share one."""
    shared_key: NotRequired[str]
    """Is the key under which release 0.3.0 kept the rulings of all the lead's pages of this campaign."""
    person: str | None
    lead: bool
    guideline: str | None
    """Is plain text. With None, the page shows a short guideline of its own."""
    items: list[Item]
    stage: NotRequired[Stage]
    totals: NotRequired[Totals]
    overview: NotRequired[Overview]


class Question(NamedTuple):
    """A text to annotate. The suggestion is for the whole text, even when only a stretch is asked for."""

    text: str
    suggestion: Sentence | None = None
    stretch: Stretch | None = None


def build_items(questions: Iterable[Question]) -> list[Item]:
    """Makes an item of each question, in the same order. The caller shuffles them, by sorting on `id`."""
    from rayal.text.packed import Packed

    asked = list(questions)
    packed = Packed.of([question.text for question in asked])
    allowed = packed.decisions().tobytes().translate(_TO_MARKS).decode()
    items: list[Item] = [
        {
            "id": sentence_id(text),
            "text": text,
            "suggestion": gap_marks(suggestion) if suggestion and suggestion.text == text else None,
            "allowed": allowed[start : start + max(len(text) - 1, 0)],
            "stretch": list(stretch) if stretch else None,
        }
        for (text, suggestion, stretch), start in zip(asked, packed.offsets[:-1].tolist(), strict=True)
    ]
    for item, (text, _, stretch) in zip(items, asked, strict=True):
        start, end = stretch or (0, len(text))
        if item["suggestion"] is None and (gaps := gaps_to_cut(text[start:end])):
            item["needs_cut"] = [start + at for at in gaps]
    return items


def gap_marks(sentence: Sentence) -> str:
    """Writes a sentence's gaps as the page reads them."""
    return sentence.gaps.translate(_TO_MARKS).decode()


def from_gap_marks(text: str, marks: str) -> Sentence:
    return Sentence(text, marks.encode().translate(_FROM_MARKS))
