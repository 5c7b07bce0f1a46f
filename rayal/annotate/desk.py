"""What the lead does from their page. Each act calls the function behind its command."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

from rayal.campaign import budget, settings_file
from rayal.campaign.corrections import additions, retraction, undo
from rayal.campaign.intake import spool
from rayal.campaign.log.store import Store
from rayal.errors import InputError
from rayal.formats.tools.page.items import Item, Question, build_items, from_gap_marks
from rayal.models import stored
from rayal.storage import files
from rayal.text.sentence import Sentence


class Reinstatement(TypedDict):
    """The rows that count again, and the rows that others no longer need to redo."""

    restored: int
    withdrawn: int


class Desk:
    """The lead's acts, one at a time. They have a store of their own, since the committer's belongs to its thread."""

    def __init__(self, url: str) -> None:
        self._store = Store(url)
        self._busy = threading.Lock()

    @contextmanager
    def _latest(self, dry_run: bool = False) -> Iterator[Store]:
        """Give the store with every saved answer. A dry run's commits stay in memory."""
        with self._busy:
            store = Store(self._store.url, is_rehearsal=True) if dry_run else self._store
            store.refresh()
            spool.take_in(store)
            yield store

    def retract(self, name: str, dry_run: bool) -> retraction.RetractResult:
        with self._latest(dry_run) as store:
            return retraction.retract(store, name, None, dry_run)

    def reinstate(self, name: str, dry_run: bool) -> Reinstatement:
        with self._latest(dry_run) as store:
            before = store.tally
            undo.reinstate(store, name)
            after = store.tally
        fewer_out = (rows - after["out_by_batch"].get(batch, 0) for batch, rows in before["out_by_batch"].items())
        return Reinstatement(
            restored=before["retracted"]["sentences"] - after["retracted"]["sentences"],
            withdrawn=sum(rows for rows in fewer_out if rows > 0),
        )

    def cut(self, text: str) -> Item:
        """Return the text as a row to correct. Its suggestion is the cut of the campaign's model, if it has one."""
        with self._busy:
            self._store.refresh()
            evaluations = self._store.evaluations
        if not evaluations:
            return build_items([Question(text)])[0]
        blob = evaluations[-1].current.model_blob
        segmenter = stored.from_bytes(self._store.blobs.get(blob), blob)
        return build_items([Question(text, Sentence.from_tokens(segmenter.segment(text)))])[0]

    def add_label(self, text: str, gaps: str) -> bool:
        """Add a label for training. Return False if the campaign had that very label already."""
        if len(gaps) != len(text) - 1:
            raise InputError("The cut is not of this sentence. Cut it again.")
        with self._latest() as store:
            return additions.add_label(store, from_gap_marks(text, gaps))

    def set_budget(self, amount: float) -> None:
        with self._latest() as store:
            used = budget.used(store.settings(), store.tally)
            if amount < used:
                raise InputError(f"The campaign has used {round(used, 2):,} already. Give a larger budget.")
            store.convert_settings()
            url = store.path(settings_file.FILE)
            value = int(amount) if amount == int(amount) else amount
            files.write(url, settings_file.with_value(files.read(url), "budget", value))
