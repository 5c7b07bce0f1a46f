"""A campaign's folder: its log, its blobs, and the one way to change it."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from rayal.campaign import settings_file
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import DeliveryRow
from rayal.campaign.labels.tally import Tally
from rayal.campaign.log import digest, migration
from rayal.campaign.log.commits import VERSION, CommitBody, CommitLog
from rayal.campaign.log.digest import Digest
from rayal.campaign.log.events import BatchEvent, Evaluation, Event, Finished, Logged, Point, Received, Selected, Taught
from rayal.campaign.log.replay import Replay
from rayal.campaign.settings import CampaignSettings
from rayal.errors import RayalError, bad_file
from rayal.stats.accuracy import Accuracy, accuracy_of
from rayal.storage import files, folders
from rayal.storage.blobs import Blobs, damaged, json_in

E = TypeVar("E", bound=Event)
K = TypeVar("K")
LAST_COMMIT = "last-commit"


class Store:
    """An open campaign. `history` is its log as last read."""

    def __init__(self, url: str, is_rehearsal: bool = False, uses_digest: bool = True) -> None:
        """A rehearsal's commits and blobs stay in memory."""
        self.url = files.absolute(url)
        self.is_rehearsal = is_rehearsal
        self.blobs = Blobs(self.path("blobs"), {} if is_rehearsal else None)
        self.deliveries_folder = Blobs(self.path("deliveries"), {} if is_rehearsal else None)
        self.digest = Digest.read(self.path(digest.FILE)) if uses_digest else Digest(None)
        self.log = CommitLog(self.path("log"), self.digest)
        self.history: list[Logged] = []
        self._replay = Replay(self.blobs)
        self._delivery_rows: Callable[[str], list[DeliveryRow]] = cache(self._digested_json)
        self._tally: Callable[[str], Tally] = lru_cache(1)(self._digested_json)
        self.refresh()
        self.log.is_detached = is_rehearsal

    @classmethod
    def open(cls, url: str) -> "Store":
        store = cls(url)
        if not store.history:
            raise bad_file(url, "there is no campaign here", "Check the path, or start one with `rayal init`")
        return store

    def _digested_json(self, blob: str) -> Any:
        return json_in(self.digest.copy_of(blob, partial(self.blobs.get, blob)))

    def path(self, *names: str) -> str:
        return files.join(self.url, *names)

    @property
    def key(self) -> str:
        """Tells this campaign from every other, wherever it is moved."""
        return self.log.commits[0].sha256[:16]

    def settings(self) -> CampaignSettings:
        """Read campaign.toml. A relative path in it starts at the campaign, since cron's directory is no guide."""
        settings = self._settings_file().settings
        paths = {"pool": settings.pool, "prior_from": settings.prior_from, "guideline_file": settings.guideline_file}
        absolute = {key: files.absolute(self.path(path)) for key, path in paths.items() if _is_relative(path)}
        return settings.model_copy(update=absolute)

    def _settings_file(self) -> migration.SettingsFile:
        url = self.path(settings_file.FILE)
        return migration.read_settings(files.read(url), url, self.history[0].version, lambda: self.tally)

    def convert_settings(self) -> None:
        """Rewrite a campaign.toml that an earlier release wrote, if it would be misread. This comes before a change."""
        may_be_old = self.history and self.history[0].version < VERSION
        if may_be_old and not self.is_rehearsal and (converted := self._settings_file().converted):
            files.write(self.path(settings_file.FILE), converted)

    def recorded(self, event: Selected | Finished, **changes: Any) -> CampaignSettings:
        """Return the settings that a round ran under, with these changes."""
        version = next((logged.version for logged in self.history if logged.event is event), VERSION)
        values = event.settings | changes
        return migration.recorded_settings(values, version, self.history[0].version, lambda: self.tally)

    def settings_at(self, commit: int) -> CampaignSettings | None:
        """Return the settings of the round that was based on this commit."""
        later = (logged.event for logged in self.history[commit:])
        return next((self.recorded(event) for event in later if isinstance(event, Selected | Finished)), None)

    def refresh(self) -> None:
        """Read the commits that have been added to the log."""
        self.log.refresh()
        for commit in self.log.commits[len(self.history) :]:
            try:
                event = migration.event_of(commit, lambda: [logged.event for logged in self.history])
            except ValidationError:
                raise bad_file(self.log.url, f"commit {commit.number} is from a newer rayal", "Upgrade rayal") from None
            parent = self.log.commits[commit.number - 2] if self.history else None
            changes = migration.changes_labels(commit, parent, event)
            self.history.append(Logged(commit.number, commit.body["time"], event, commit.version, changes))

    def events(self, kind: type[K]) -> Iterator[K]:
        return (logged.event for logged in self.history if isinstance(logged.event, kind))

    @property
    def rounds(self) -> list[Selected]:
        return list(self.events(Selected))

    @property
    def evaluations(self) -> list[Evaluation]:
        events = (logged.event for logged in self.history if isinstance(logged.event, Selected | Finished | Taught))
        return [event.evaluation for event in events if event.evaluation]

    @property
    def tally(self) -> Tally:
        """The ledger's totals. Each commit stores them, so `status` and a waiting round read no labels."""
        if self.log.commits[-1].version == VERSION:  # an earlier version counted less
            return self._tally(self.log.commits[-1].body["tally_blob"])
        self.ledger()
        return self._replay.tally()

    def accuracy_of(self, point: Point) -> Accuracy | None:
        """Return the accuracy of a model that was evaluated, or None if its test set was too small to give one."""
        return accuracy_of(self.blobs.get_json(point.counts_blob), point.overlooking_variance)

    @property
    def accuracy(self) -> Accuracy | None:
        """The latest accuracy of the campaign's model. Every command and page shows this one."""
        return self.accuracy_of(self.evaluations[-1].current) if self.evaluations else None

    def labels_changed(self, after: int, by: int) -> bool:
        """Whether any label may have come or changed after one commit, up to and including another."""
        return any(logged.changes_labels for logged in self.history[after:by])

    def deliveries(self) -> list[DeliveryRow]:
        """Return every file that has been taken in, in order. This reads no labels either."""
        return [row for event in self.events(Received) for row in event.deliveries(self._delivery_rows)]

    def write_digest(self) -> None:
        """Bring the digest up to date with the log, the deliveries and the tally. Reading each copies it there."""
        if self.digest.url:
            with suppress(RayalError):
                if self.log.has_unlisted_entries:
                    self.refresh()
                self.deliveries()
                _ = self.tally
                self.digest.write()

    def unreadable(self) -> list[str]:
        """Return why each entry of the inbox could not be read, when it was last looked at."""
        looks = [event.unreadable for event in self.events(Received) if event.unreadable is not None]
        return looks[-1] if looks else []

    def ledger(self) -> Ledger:
        """Return the present state. It is changed in place by later commits."""
        for logged in self.history[self._replay.commits :]:
            self._replay.apply(logged)
        return self._replay.ledger

    def ledger_at(self, commit: int) -> Ledger:
        """Return the state after this commit, as a ledger of its own."""
        replay = Replay(self.blobs)
        for logged in self.history[:commit]:
            replay.apply(logged)
        return replay.ledger

    def check_whole(self) -> None:
        """Refuse a log that has lost its last entries. It would look whole, but forget batches and answers."""
        # The signs are read before the log, or a rival's new commit could pass for one that is lost.
        signs = {} if self.is_rehearsal else self._signs_of_later_commits()
        self.refresh()
        for sign, (commits, rounds) in signs.items():
            if commits > len(self.history) or rounds > len(self.rounds):
                raise damaged(
                    self.log.url,
                    f"its last entries are gone, since {sign} comes from a later commit",
                    f"Restore them from a backup. If there is none, move {sign} out of the campaign, and put every "
                    "answer since in the inbox",
                )

    def _signs_of_later_commits(self) -> dict[str, tuple[int, int]]:
        """Return files outside the log, each with the least number of commits and of rounds that it proves."""
        batches = (re.match(r"round-(\d+)[.-]", name) for name in sorted(folders.listing(self.path("batches"))))
        signs = {f"batches/{batch.string}": (0, int(batch[1])) for batch in batches if batch}
        with suppress(RayalError, ValueError):
            signs[LAST_COMMIT] = int(files.read(self.path(LAST_COMMIT))), 0
        return signs

    def commit(self, decide: Callable[[], E | None]) -> E | None:
        """Commit the event that `decide` gives for the latest state. If a rival commits first, it is asked again."""
        self.convert_settings()
        while True:
            self.check_whole()
            if (event := decide()) is None:
                return None
            if isinstance(event, BatchEvent):
                event = cast(E, event.model_copy(update={"prices": self.settings().prices}))
            changes = self.ledger().changes
            with self._changing() as now:
                self._replay.apply(Logged(len(self.history) + 1, now, event, VERSION))
                if self._append(event, now, changes):
                    return event

    def commit_recorded(self, record: Callable[[Ledger, float], E | None]) -> E | None:
        """Like `commit`, for an event that is worked out step by step.

        `record` is given the ledger and the commit's time, and must change the ledger as replaying its event will.
        """
        self.convert_settings()
        while True:
            self.check_whole()
            ledger = self.ledger()
            changes = ledger.changes
            with self._changing() as now:
                if (event := record(ledger, now)) is None:
                    return None
                self._replay.commits += 1
                if self._append(event, now, changes):
                    return event

    @contextmanager
    def _changing(self) -> Iterator[float]:
        """Give the time for a commit. The ledger is changed ahead of it, so is thrown away unless it is made."""
        before = len(self.history)
        try:
            yield time.time()
        finally:
            if len(self.history) == before:
                self._replay = Replay(self.blobs)

    def _append(self, event: Event, now: float, changes_before: int) -> bool:
        """Log an event that the ledger holds already. Return False if a rival committed first."""
        changes = self._replay.ledger.changes != changes_before
        tally = self.blobs.put_json(self._replay.tally())
        body = CommitBody(time=now, event=event.model_dump(mode="json"), changes_labels=changes, tally_blob=tally)
        if not self.log.append(body):
            return False
        self.history.append(Logged(len(self.history) + 1, now, event, VERSION, changes))
        if not self.is_rehearsal:
            with suppress(RayalError):  # the commit holds without it
                files.write(self.path(LAST_COMMIT), b"%d\n" % len(self.history))
        return True


def _is_relative(path: str) -> bool:
    return bool(path) and "://" not in path and path[0] not in "/~"
