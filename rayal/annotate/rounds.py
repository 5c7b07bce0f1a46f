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
from rayal.campaign.rounds.round import run_round
from rayal.campaign.settings import CampaignSettings
from rayal.errors import RayalError, brief
from rayal.execution.executor import Compute
from rayal.wording import many

log = logging.getLogger(__name__)

_AFTER_BUSY, _AFTER_FAILURE = 5, 60  # seconds until the next try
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
        self._answers = -1
        self._next_try = 0.0

    def turn(self, settings: CampaignSettings, running_low: Collection[str], answers: int) -> None:
        """`running_low` names those with few rows left, and `answers` counts all that the server has saved."""
        self._reap()
        batch = latest_batch(self._store)
        latest = batch.name if batch else None
        if latest in self._running.values() or time.monotonic() < self._next_try:
            return
        is_due = not idle_status(self._store, settings)
        situation = settings, latest, len(self._store.history) * is_due, sorted(running_low)
        # Someone who got no row of the last batch is always low, so only new answers are a reason to draw again.
        is_wanted = running_low and answers != self._answers and not idle_status(self._store, settings, latest)
        if (is_due or is_wanted) and situation != self._tried:
            self._tried, self._answers = situation, answers
            arguments = [self._store.url, latest or "", json.dumps(asdict(self._compute))]
            command = [sys.executable, "-P", "-m", __name__, *arguments]  # -P keeps the working folder off the path
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
            self._running[process] = latest

    def close(self) -> None:
        """Stop any round. The next one goes on from the tasks that it had finished."""
        for process in self._running:
            process.communicate()  # this closes its input, which stops it

    def _reap(self) -> None:
        for process in [process for process in self._running if process.poll() is not None]:
            del self._running[process]
            process.communicate()
            if process.returncode:
                self._tried, self._answers = None, -1
                self._next_try = time.monotonic() + (_AFTER_BUSY if process.returncode == _BUSY else _AFTER_FAILURE)


def _stop_with_the_server(round_thread: int) -> None:
    """Interrupt the round when its input ends. The server holds the other end, which closes however the server ends."""
    os.read(sys.stdin.fileno(), 1)
    signal.pthread_kill(round_thread, signal.SIGTERM)


def _run(url: str, ahead_of: str, compute: str) -> int:
    """Run one round, and return the exit status. Only its outcome is printed."""
    os.nice(_NICENESS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.basicConfig(format="warning: %(message)s")
    try:
        threading.Thread(target=_stop_with_the_server, args=[threading.get_ident()], daemon=True).start()
        result = run_round(Store.open(url), Compute(**json.loads(compute)), ahead_of=ahead_of or None)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        problem = str(error) if isinstance(error, RayalError) else f"{type(error).__name__}: {brief(error)}."
        log.warning("The round failed, and will be tried again in a minute: %s", problem)
        return 1
    if result["status"] == "selected":
        print(f"Round {result['round']} has {many(result['issued'], 'sentence')} to label", file=sys.stderr)
    if result["status"] == "finished":
        print(f"The campaign has finished: {result['reason']}", file=sys.stderr)
    return _BUSY * (result["status"] == "busy")


if __name__ == "__main__":
    sys.exit(_run(*sys.argv[1:]))
