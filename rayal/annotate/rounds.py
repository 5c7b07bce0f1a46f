"""The server starts each round itself, in a process of its own, so that saving never waits for one.

The campaign's lease and its log keep that process safe beside cron and beside any other.
"""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from dataclasses import asdict

from rayal.campaign.log.store import Store
from rayal.campaign.rounds.due import idle_status, latest_batch
from rayal.campaign.rounds.last_run import last_run, noting_failure
from rayal.campaign.rounds.round import run_round
from rayal.campaign.settings import CampaignSettings
from rayal.execution.executor import Compute

log = logging.getLogger(__name__)

_SECONDS_AFTER_BUSY = 5
_SECONDS_AFTER_FAILURE = 60
_BUSY = 75  # the exit status of a round that found another at work
_NICENESS = 10


class Rounds:
    """Starts a round when one is due, or when somebody is about to run out of rows."""

    def __init__(self, store: Store, compute: Compute | None) -> None:
        self._store = store
        self._compute = Compute(inline=True, patience=compute.patience if compute else None)
        if compute and (compute.cpus or compute.address):
            self._compute = compute
        self._running: dict[subprocess.Popen[bytes], str | None] = {}
        """Each process, with the batch that was the latest when it started."""
        self._tried: object = None
        """The situation in which the last round was started. The same one starts no second round."""
        self._answers = -1
        """How many answers had been saved by then."""
        self._next_try = 0.0
        self._failed_after: str | None = None
        self.failure: str | None = None
        """Why the last round failed, until one succeeds."""

    def turn(self, settings: CampaignSettings, running_low: Collection[str], answers: int) -> None:
        """Start a round if one is called for.

        `running_low` names those with few rows left, and `answers` counts all that the server has saved.
        """
        self._reap()
        batch = latest_batch(self._store)
        latest = batch.name if batch else None
        if latest != self._failed_after:  # another process has issued the batch
            self.failure = None
        if latest in self._running.values() or time.monotonic() < self._next_try:
            return
        is_due = not idle_status(self._store, settings)
        situation = (settings, latest, len(self._store.history) if is_due else 0, sorted(running_low))
        # Someone who got no row of the last batch is always low, so only new answers are a reason to draw again.
        has_new_answers = answers != self._answers
        is_wanted = running_low and has_new_answers and not idle_status(self._store, settings, latest)
        if (is_due or is_wanted) and situation != self._tried:
            self._tried = situation
            self._answers = answers
            self._start(latest)

    def _start(self, latest_batch_name: str | None) -> None:
        arguments = [self._store.url, latest_batch_name or "", json.dumps(asdict(self._compute))]
        command = [sys.executable, "-P", "-m", __name__, *arguments]  # -P keeps the working folder off the path
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        self._running[process] = latest_batch_name

    def close(self) -> None:
        """Stop any round. The next one goes on from the tasks that it had finished."""
        for process in self._running:
            process.communicate()  # this closes its input, which stops it

    def _reap(self) -> None:
        """Note how each round that has ended went."""
        for process in [process for process in self._running if process.poll() is not None]:
            started_after = self._running.pop(process)
            process.communicate()
            if not process.returncode:
                self.failure = None
                continue
            self._tried = None
            self._answers = -1
            was_busy = process.returncode == _BUSY
            self._next_try = time.monotonic() + (_SECONDS_AFTER_BUSY if was_busy else _SECONDS_AFTER_FAILURE)
            if not was_busy:
                self._failed_after = started_after
                self._note_failure(process.returncode)

    def _note_failure(self, exit_status: int) -> None:
        _, cause = last_run(self._store) or (None, None)
        cause = cause or f"Its process ended with status {exit_status}, perhaps for lack of memory."
        if cause != self.failure:
            log.warning("The round failed, and will be tried again each minute: %s", cause)
        self.failure = cause


def _stop_with_the_server(round_thread: int) -> None:
    """Interrupt the round when its input ends. The server holds the other end, which closes however the server ends."""
    os.read(sys.stdin.fileno(), 1)
    signal.pthread_kill(round_thread, signal.SIGTERM)


def _run(url: str, ahead_of: str, compute: str) -> int:
    """Run one round, and return the exit status. The server reports the outcome."""
    os.nice(_NICENESS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.basicConfig(format="warning: %(message)s")
    try:
        threading.Thread(target=_stop_with_the_server, args=[threading.get_ident()], daemon=True).start()
        store = Store.open(url)
        with noting_failure(store):
            result = run_round(store, Compute(**json.loads(compute)), ahead_of=ahead_of or None)
    except KeyboardInterrupt:
        return 130
    except Exception:
        return 1
    return _BUSY if result["status"] == "busy" else 0


if __name__ == "__main__":
    sys.exit(_run(*sys.argv[1:]))
