"""What became of an answer, in words for the lead. Each note ends a sentence that starts with a number of answers."""

from collections.abc import Sequence

from rayal.campaign.intake.row_matcher import Match
from rayal.campaign.labels.answer import LEAD, Answer
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import CHECK, sentence_of
from rayal.campaign.labels.votes import votes_of

UNSPACED = (
    "left out the pipes around spaces, so those gaps are unknown until the lead settles them: see `rayal disputes`"
)
_UNSETTLED = "left a gap tied or unsure, which is not trained on until the lead settles it: see `rayal disputes`"
_UNISSUED = "came from a batch that this campaign has no record of, and will be used if a round draws them"


def of_new(ledger: Ledger, match: Match) -> tuple[str, str | None]:
    """How the answer that has just been added is counted, and any note."""
    if match.is_unissued:
        return "unissued", _UNISSUED
    answer = match.entry.answers[-1]
    if not answer.counts:
        return "outranked", _set_aside(answer)
    if answer.gaps is None or match.identity.startswith(CHECK):
        return "skipped" if answer.gaps is None else "accepted", None
    entry = ledger.entries(sentence_of(match.identity))[0]
    label, (votes, ruling) = entry.winner or answer, votes_of(entry.answers)
    if label.gaps != answer.gaps and (label.guideline > answer.guideline or (ruling and answer.voter != LEAD)):
        return "outranked", f"are outranked by {source(ledger, label)}. `rayal revise` with this file would apply them"
    if entry.unsettled(label):
        return "accepted", _UNSETTLED if answer.typed is None else None
    is_outvoted = label.gaps != answer.gaps and len(votes) > 2
    return "accepted", "count as votes, but are outvoted at some gap" if is_outvoted else None


def of_old(ledger: Ledger, own: Sequence[Answer], gaps: bytes | None) -> str | None:
    """Why something that a person said before does not stand."""
    if not (same := [answer for answer in own if answer.as_typed == gaps]):
        return None
    if not (last := next((answer for answer in reversed(same) if answer.counts), None)):
        return _set_aside(same[-1])
    if not (later := [one for one in own[own.index(last) + 1 :] if one.counts and one.delivery]):
        return None
    remedy = " and ".join(dict.fromkeys(f"`rayal retract --delivery {one.delivery}`" for one in later))
    way_back = f"To go back to them, and take out all that came in the later files, run {remedy}"
    return f"were replaced by {source(ledger, later[-1])}. {way_back}"


def source(ledger: Ledger, answer: Answer) -> str:
    if (answer.delivery or 0) > len(ledger.deliveries):
        return "another part of this archive"
    if answer.delivery:
        return f"delivery {answer.delivery} ({ledger.deliveries[answer.delivery - 1]['name']})"
    return f"revision {answer.revision} (guideline {answer.follows})"


def _set_aside(answer: Answer) -> str:
    if answer.retracted:
        return "do not count, because their annotator or delivery was retracted. `rayal undo` takes a retraction back"
    if not answer.follows:
        return "do not count, because `rayal undo` took them back. Give the file to `rayal revise` to rule so again"
    return f"do not count, because guideline {answer.follows} was undone. They will if it is revised again"
