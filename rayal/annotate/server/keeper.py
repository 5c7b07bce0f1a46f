"""The server's one thread that touches the log: it commits the spool and the inbox, moves rows and starts rounds."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from rayal.annotate.server.desks import desks_of
from rayal.annotate.server.index import LedgerIndex
from rayal.annotate.server.moving import due_moves
from rayal.annotate.server.office import Office
from rayal.annotate.server.overview import overview_of
from rayal.annotate.server.pace import Pace
from rayal.annotate.server.rounds import Rounds
from rayal.campaign.answers import spool
from rayal.campaign.answers.intake import Intake
from rayal.campaign.labels.answer import LEAD
from rayal.campaign.log.events import Reassigned
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.due import idle_status
from rayal.campaign.settings import CampaignSettings
from rayal.errors import RayalError, brief
from rayal.formats.tables.briefing import read_guideline

log = logging.getLogger(__name__)

_TURN_SECONDS = 0.5
_MOVE_SECONDS = 30
"""Rows fall overdue with nothing else changing, so they are looked for this often."""
_INBOX_SECONDS = 300
_LONGEST_SPOOL = 2000


class Keeper:
    """Keeps an office in step with its campaign, which other processes change too."""

    def __init__(self, store: Store, office: Office, rounds: Rounds) -> None:
        self._store, self._office, self._rounds, self._pace = store, office, rounds, Pace()
        self._shown: object = None
        self._considered: object = None
        self._next_look = time.monotonic() + _INBOX_SECONDS
        self._problem: str | None = None
        spool.take_in(store)
        self._index = LedgerIndex(store)
        self.turn()
        office.guideline = read_guideline(store.settings().guideline_file)

    @contextmanager
    def running(self) -> Iterator[None]:
        finished = threading.Event()

        def keep() -> None:
            while not finished.wait(_TURN_SECONDS):
                self._try_turn()

        thread = threading.Thread(target=keep, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
            self._rounds.close()
            spool.take_in(self._store)

    def _try_turn(self) -> None:
        """Whatever goes wrong here, answers are still saved. Each problem is reported once, and tried again."""
        try:
            self._office.links.refresh()
            self.turn()
            office, settings = self._office, self._store.settings()
            office.guideline = read_guideline(settings.guideline_file)
            self._rounds.turn(settings, office.running_low(), office.saved)
            self._problem = None
        except Exception as error:
            problem = str(error) if isinstance(error, RayalError) else f"{type(error).__name__}: {brief(error)}."
            if problem != self._problem:
                log.warning("%s The server goes on, and will try again.", problem)
            self._problem = problem

    def turn(self) -> None:
        """Commit what is due, and bring the desks up to date."""
        store, office, settings = self._store, self._office, self._store.settings()
        office.links.keep_only(settings.team)
        self._show(settings)
        is_urgent, office.is_urgent = office.is_urgent, False
        if office.spooled and (is_urgent or len(office.spooled) >= _LONGEST_SPOOL or self._pace.allows(time.time())):
            spool.take_in(store)
            self._show(settings)
        if (is_urgent and LEAD in office.present()) or time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + _INBOX_SECONDS
            Intake(store).take_inbox()
            self._show(settings)
        situation = len(store.history), settings, office.idle(), time.time() // _MOVE_SECONDS
        if situation != self._considered:
            self._move(settings)
            self._considered = situation
            self._show(settings)

    def _show(self, settings: CampaignSettings) -> None:
        """Renew the desks if the campaign has changed, and forget the spooled answers that they then hold."""
        store, office = self._store, self._office
        store.refresh()
        # Another process removes its files a little after its commit, so the oldest is watched as well.
        oldest = min(office.spooled.copy(), default=None)
        if self._shown == (len(store.history), settings, date.today()) and (oldest is None or spool.has(store, oldest)):
            return
        committed = set(office.spooled.copy()).difference(spool.waiting(store))
        store.refresh()  # a file goes only after its commit, so this reads the commits of all those that have gone
        index = self._indexed()
        office.desks, office.overview = desks_of(index, settings), overview_of(store, index, settings)
        office.has_ended = idle_status(store, settings) == "finished"
        for name in committed:
            del office.spooled[name]
        self._shown = len(store.history), settings, date.today()

    def _indexed(self) -> LedgerIndex:
        self._index = self._index.updated(self._store)
        return self._index

    def _move(self, settings: CampaignSettings) -> None:
        store, office = self._store, self._office

        def decide() -> Reassigned | None:
            moves = due_moves(self._indexed(), settings, office.idle(), office.present())
            return Reassigned(moves_blob=store.blobs.put_json(moves), moved=len(moves)) if moves else None

        if due_moves(self._indexed(), settings, office.idle(), office.present()):
            spool.take_in(store)  # a row that has been answered must not move
            Intake(store).take_inbox()
            if event := store.commit(decide):
                log.info("%s rows passed to other people", f"{event.moved:,}")
