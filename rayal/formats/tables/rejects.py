"""Tells a mended row of a rejects file from one that is still as it was rejected."""

import hashlib

from rayal.errors import RowError
from rayal.formats.text.marks import mark_in
from rayal.text.alignment import without_spacing

COLUMNS = frozenset({"file", "reason", "answer"})
"""A row that has all of these is from a rejects file."""

NO_BREAK = "the answer has no break in it"
EDITED_SUGGESTION = "the `suggestion` was edited, and a suggestion is not an answer"
TEXT_CHANGED = "the text was changed"
BREAKS_IN_TEXT = "the breaks were typed into the `text` column"
WHOSE = "it is not known whose answer this is"
CONFLICT = "its annotator gave another answer on the page, and this one was made without seeing that"
WHICH_BATCH = "it names no batch, and repeats its annotator's answer to an earlier one"
HELD = (WHOSE, WHICH_BATCH, CONFLICT)
"""Such a row has nothing wrong with its answer. It is taken when the lead sends it back."""
ABOUT_THE_TEXT = (TEXT_CHANGED, BREAKS_IN_TEXT)
"""For these reasons, release 0.1.0 may have written the untouched suggestion as the `answer`."""


class UnmendedError(RowError):
    """A row of a rejects file has come back with the answer that it was sent with."""

    def __init__(self) -> None:
        super().__init__("its `answer` was not mended", "Mend it, or if it is right copy it to a `segmented` column")


def fingerprint(answer: str | None) -> str:
    """Gives a short hash of a rejected answer. It starts with a letter so that no spreadsheet takes it for a number."""
    return "x" + hashlib.sha256(without_spacing(answer or "").encode(errors="replace")).hexdigest()[:8]


def is_unmended(answer: str, reason: str | None, written: str | None) -> bool:
    """Says whether an answer is still the rejected one, by the fingerprint that was `written` beside it.

    Release 0.1.0 wrote no fingerprint, so its rows are judged by their reason.
    """
    if written:
        return written == fingerprint(answer)
    return reason == EDITED_SUGGESTION or (reason == NO_BREAK and "|" not in answer and not mark_in(answer))
