"""A campaign's folder: its log, its blobs, and the one way to change it."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError

from rayal.campaign import settings_file
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.tally import Tally, tally
from rayal.campaign.log.commits import CommitBody, CommitLog
from rayal.campaign.log.events import EVENT, Evaluation, Event, Finished, Selected
from rayal.campaign.log.replay import Replay
from rayal.campaign.settings import CampaignSettings
from rayal.errors import bad_file
from rayal.storage import files
from rayal.storage.blobs import Blobs

E = TypeVar("E", bound=Event)


@dataclass(frozen=True)
class Logged:
    """An event, with the number and time of its commit."""

    number: int
    time: float
    event: Event


class Store:
    """An open campaign. `history` is its log as last read."""

    def __init__(self, url: str) -> None:
        self.url = files.absolute(url)
        self.blobs, self.deliveries = Blobs(self.path("blobs")), Blobs(self.path("deliveries"))
        self.log = CommitLog(self.path("log"))
        self.history: list[Logged] = []
        self._replay = Replay(self.blobs)
        self.refresh()

    @classmethod
    def open(cls, url: str) -> "Store":
        store = cls(url)
        if not store.history:
            raise bad_file(url, "there is no campaign here", "Check the path, or start one with `rayal init`")
        return store

    def path(self, *names: str) -> str:
        return files.join(self.url, *names)

    def settings(self) -> CampaignSettings:
        """A relative path in them starts at the campaign, since cron's working directory is no guide."""
        read = settings_file.from_toml(files.read(self.path(settings_file.FILE)), self.path(settings_file.FILE))
        paths = {"pool": read.pool, "prior_from": read.prior_from}
        relative = {key: path for key, path in paths.items() if path and "://" not in path and path[0] not in "/~"}
        return read.model_copy(update={key: files.absolute(self.path(path)) for key, path in relative.items()})

    def settings_at(self, commit: int) -> dict[str, Any] | None:
        """What the round that was based on this commit recorded."""
        later = (logged.event for logged in self.history[commit:])
        return next((event.settings for event in later if isinstance(event, Selected | Finished)), None)

    def refresh(self) -> None:
        self.log.refresh()
        for commit in self.log.commits[len(self.history) :]:
            try:
                self.history.append(
                    Logged(commit.number, commit.body["time"], EVENT.validate_python(commit.body["event"]))
                )
            except ValidationError:
                raise bad_file(self.log.url, f"commit {commit.number} is from a newer rayal", "Upgrade rayal") from None

    def events(self, kind: type[E]) -> Iterator[E]:
        return (logged.event for logged in self.history if isinstance(logged.event, kind))

    @property
    def rounds(self) -> list[Selected]:
        return list(self.events(Selected))

    @property
    def evaluations(self) -> list[Evaluation]:
        return [logged.event.evaluation for logged in self.history if isinstance(logged.event, Selected | Finished)]

    @property
    def tally(self) -> Tally:
        """Each commit carries the ledger's tally, so `status` and a waiting round read no labels."""
        return self.log.commits[-1].body["tally"]

    def ledger(self) -> Ledger:
        """The present state. It is changed in place by later commits."""
        for logged in self.history[self._replay.commits :]:
            self._replay.apply(logged.event, logged.time)
        return self._replay.ledger

    def ledger_at(self, commit: int) -> Ledger:
        replay = Replay(self.blobs)
        for logged in self.history[:commit]:
            replay.apply(logged.event, logged.time)
        return replay.ledger

    def commit(self, decide: Callable[[], E | None]) -> E | None:
        """Commit the event that `decide` gives for the latest state. If a rival commits first, it is asked again."""
        while True:
            self.refresh()
            if (event := decide()) is None:
                return None
            now, done = time.time(), False
            self.ledger()
            try:
                self._replay.apply(event, now)
                body = CommitBody(time=now, event=event.model_dump(mode="json"), tally=tally(self._replay.ledger))
                done = self.log.append(body)
            finally:
                if not done:
                    self._replay = Replay(self.blobs)
            if done:
                self.history.append(Logged(len(self.history) + 1, now, event))
                return event
