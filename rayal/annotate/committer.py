"""The server's one thread that touches the log: it commits the spool and the inbox, moves rows and starts rounds."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rayal.annotate.assignments import assignments_of
from rayal.annotate.overview import Overviews
from rayal.annotate.rounds import Rounds
from rayal.annotate.server import Server
from rayal.campaign.intake import spool
from rayal.campaign.intake.intake import Intake
from rayal.campaign.labels.answer import LEAD
from rayal.campaign.log.events import Finished, Reassigned, Selected
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.due import idle_status, latest_batch, plans_no_batch
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.index import LedgerIndex
from rayal.campaign.team.moves import due_moves
from rayal.campaign.team.prices import fix_first_prices
from rayal.errors import RayalError, brief
from rayal.formats.tables.briefing import read_guideline
from rayal.formats.tools.page.items import Stage
from rayal.messages.wording import many

BURST = 20
"""After a quiet time, this many commits may follow each other at once."""
SECONDS_A_COMMIT = 1800

log = logging.getLogger(__name__)

_TURN_SECONDS = 0.5
_MOVE_SECONDS = 30
"""Rows fall overdue with nothing else changing, so they are looked for this often."""
_INBOX_SECONDS = 300
_LONGEST_SPOOL = 2000


@dataclass
class Pace:
    """A token bucket. Every command reads the whole log, so a busy day must add only dozens of commits to it."""

    _full_at: float = float("-inf")

    def allows(self, now: float) -> bool:
        """Whether a commit may be made now. If so, it is counted."""
        if self._full_at - now > (BURST - 1) * SECONDS_A_COMMIT:
            return False
        self._full_at = max(self._full_at, now) + SECONDS_A_COMMIT
        return True


class Committer:
    """Keeps a server in step with its campaign, which other processes change too."""

    def __init__(self, store: Store, server: Server, rounds: Rounds) -> None:
        self._store = store
        self._server = server
        self._rounds = rounds
        self._pace = Pace()
        self._overviews = Overviews(store)
        self._shown: object = None
        """The state of the campaign that the assignments were made from."""
        self._considered: object = None
        """The state of the campaign and of the pages when moves were last looked for."""
        self._next_look = time.monotonic() + _INBOX_SECONDS
        self._problem: str | None = None
        self._batch = latest_batch(store)
        self._stage: Stage = "running"
        self._stop_reason: str | None = None
        spool.take_in(store)
        self._index = LedgerIndex(store)
        self.turn()
        self._show_stage()
        server.guideline = read_guideline(store.settings().guideline_file)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Take turns on a thread of its own. On leaving, stop any round and commit what has been saved."""
        finished = threading.Event()

        def take_turns() -> None:
            while not finished.wait(_TURN_SECONDS):
                self._try_turn()

        thread = threading.Thread(target=take_turns, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
            self._rounds.close()
            spool.take_in(self._store)

    def _try_turn(self) -> None:
        """Take a turn, and report any new problem. Answers are saved whatever goes wrong here."""
        try:
            self._server.links.refresh()
            self.turn()
            server = self._server
            settings = self._store.settings()
            server.guideline = read_guideline(settings.guideline_file)
            self._rounds.turn(settings, server.running_low(), server.saved)
            self._problem = None
        except Exception as error:
            problem = str(error) if isinstance(error, RayalError) else f"{type(error).__name__}: {brief(error)}."
            if problem != self._problem:
                log.warning("%s The server goes on, and will try again.", problem)
            self._problem = problem
        self._show_stage()

    def _show_stage(self) -> None:
        failure = self._problem or self._rounds.failure
        is_failing = failure is not None and self._stage != "finished"
        self._server.reason = failure if is_failing else self._stop_reason
        self._server.stage = "failing" if is_failing else self._stage

    def _follow(self, settings: CampaignSettings) -> None:
        """Work out the campaign's stage from its log, and announce a new batch or the end."""
        store = self._store
        batch = latest_batch(store)
        if batch and batch != self._batch:
            title = f"Round {batch.round}" if isinstance(batch, Selected) else "The first batch"
            log.info("%s gives the team %s", title, many(store.tally["out_by_batch"].get(batch.name, 0), "row"))
            self._batch = batch
        if idle_status(store, settings) != "finished":
            self._stage = "closing" if plans_no_batch(store, settings) else "running"
            self._stop_reason = None
        elif self._stage != "finished":
            self._stage = "finished"
            self._stop_reason = list(store.events(Finished))[-1].reason
            log.info("The campaign has finished: %s", self._stop_reason)

    def turn(self) -> None:
        """Commit what is due, and bring the assignments up to date."""
        store = self._store
        server = self._server
        settings = store.settings()
        server.links.keep_only(settings.team)
        if any(settings.prices):
            fix_first_prices(store)
        self._show(settings)
        is_urgent = server.is_urgent
        server.is_urgent = False
        if self._is_spool_due(is_urgent):
            spool.take_in(store)
            self._show(settings)
        lead_is_waiting = is_urgent and LEAD in server.present()
        if lead_is_waiting or time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + _INBOX_SECONDS
            Intake(store).take_inbox()
            self._show(settings)
        situation = (len(store.history), settings, server.attendance().idle, time.time() // _MOVE_SECONDS)
        if situation != self._considered:
            self._move(settings)
            self._considered = situation
            self._show(settings)

    def _is_spool_due(self, is_urgent: bool) -> bool:
        waiting_files = len(self._server.spooled)
        if not waiting_files:
            return False
        return is_urgent or waiting_files >= _LONGEST_SPOOL or self._pace.allows(time.time())

    def _show(self, settings: CampaignSettings) -> None:
        """Renew the assignments if the campaign has changed, and forget the spooled answers that they then hold."""
        store = self._store
        server = self._server
        store.refresh()
        # Another process removes its files a little after its commit, so the oldest is watched as well.
        oldest = min(server.spooled.copy(), default=None)
        is_unchanged = self._shown == (len(store.history), settings)
        if is_unchanged and (oldest is None or spool.has(store, oldest)):
            return
        committed = set(server.spooled.copy()).difference(spool.waiting(store))
        store.refresh()  # a file goes only after its commit, so this reads the commits of all those that have gone
        index = self._indexed()
        overview = self._overviews.latest(index, settings)
        server.assignments = assignments_of(index, settings)
        server.overview = overview
        self._follow(settings)
        for name in committed:
            del server.spooled[name]
        self._shown = len(store.history), settings

    def _indexed(self) -> LedgerIndex:
        self._index = self._index.updated(self._store)
        return self._index

    def _move(self, settings: CampaignSettings) -> None:
        """Pass rows to other people, if any are due to move."""
        store = self._store
        server = self._server

        def decide() -> Reassigned | None:
            moves = due_moves(self._indexed(), settings, server.attendance())
            return Reassigned(moves_blob=store.blobs.put_json(moves), moved=len(moves)) if moves else None

        if due_moves(self._indexed(), settings, server.attendance()):
            spool.take_in(store)  # a row that has been answered must not move
            Intake(store).take_inbox()
            if event := store.commit(decide):
                log.info("%s passed to other people", many(event.moved, "row"))
