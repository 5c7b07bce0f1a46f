"""What became of an answer, in words for the lead. Each note ends a sentence that starts with a number of answers."""

from collections.abc import Sequence
from enum import StrEnum, auto

from rayal.campaign.intake.row_matcher import Match
from rayal.campaign.labels.answer import LEAD, Answer
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import RowKind, sentence_of
from rayal.campaign.labels.votes import votes_of

UNSPACED = (
    "left out the pipes around spaces, so those gaps are unknown until the lead settles them: see `rayal disputes`"
)
REPLACES_UNSIGNED = (
    "replace earlier ones, since all answers that name nobody count as one person's. "
    "For second opinions, name a `team`, fill in `annotator`, or ingest each person's file with --annotator"
)
_UNSETTLED = "left a gap tied or unsure, which is not trained on until the lead settles it: see `rayal disputes`"
_UNISSUED = "came from a batch that this campaign has no record of, and will be used if a round draws them"
_OUTVOTED = "count as votes, but are outvoted at some gap"


class Outcome(StrEnum):
    """How a row is counted. The values are the keys of a delivery's stored counts."""

    ACCEPTED = auto()
    UNCHANGED = auto()
    SKIPPED = auto()
    OUTRANKED = auto()
    UNISSUED = auto()
    REJECTED = auto()
    UNANSWERED = auto()


def of_new(ledger: Ledger, match: Match) -> tuple[Outcome, str | None]:
    """Return how the answer that has just been added is counted, and any note about it."""
    if match.is_unissued:
        return Outcome.UNISSUED, _UNISSUED
    answer = match.entry.answers[-1]
    if not answer.counts:
        return Outcome.OUTRANKED, _set_aside(answer)
    if answer.gaps is None:
        return Outcome.SKIPPED, None
    if match.kind is RowKind.CHECK:
        return Outcome.ACCEPTED, None
    entry = ledger.entries(sentence_of(match.identity))[0]
    label = entry.winner or answer
    votes, ruling = votes_of(entry.answers)
    is_the_label = label.gaps == answer.gaps
    is_overruled = label.guideline > answer.guideline or (ruling is not None and answer.voter != LEAD)
    if is_overruled and not is_the_label:
        note = f"are outranked by {source(ledger, label)}. `rayal revise` with this file would apply them"
        return Outcome.OUTRANKED, note
    if entry.unsettled(label):
        has_another_note = answer.typed is not None
        return Outcome.ACCEPTED, None if has_another_note else _UNSETTLED
    is_outvoted = not is_the_label and len(votes) > 2
    return Outcome.ACCEPTED, _OUTVOTED if is_outvoted else None


def of_old(ledger: Ledger, earlier: Sequence[Answer], gaps: bytes | None) -> str | None:
    """Return why these gaps, which are among a person's earlier answers, do not stand."""
    alike = [answer for answer in earlier if answer.as_typed == gaps]
    if not alike:
        return None
    counting = [answer for answer in alike if answer.counts]
    if not counting:
        return _set_aside(alike[-1])
    since = earlier[earlier.index(counting[-1]) + 1 :]
    replacements = [answer for answer in since if answer.counts and answer.delivery]
    if not replacements:
        return None
    commands = dict.fromkeys(f"`rayal retract --delivery {answer.delivery}`" for answer in replacements)
    way_back = f"To go back to them, and take out all that came in the later files, run {' and '.join(commands)}"
    return f"were replaced by {source(ledger, replacements[-1])}. {way_back}"


def source(ledger: Ledger, answer: Answer) -> str:
    """Name the delivery or the revision that an answer came in."""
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
