"""A campaign's students: when the last one still holds, and when it is worth teaching another.

A teaching takes a minute or two, so a campaign teaches after its first batch, and then only when its labels have grown
enough. The rounds between update the last student, which keeps what the pool taught it.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from rayal.campaign.labels.entry import Entry
from rayal.campaign.log.events import Taught
from rayal.campaign.log.store import Store
from rayal.campaign.model.round_pool import RoundPool
from rayal.models import stored
from rayal.models.segmenter import Segmenter
from rayal.storage.values import digest

_GROWTH, _AFTER_A_MISS = 0.25, 1.0
"""A teaching is due once the labels have grown by this share, or have doubled if the last student was left out."""


_CHANGED = 0.03
"""A student is dropped once this share of the labels that it learnt from has been changed or taken back."""


@dataclass(frozen=True)
class Student:
    """The outcome of one teaching."""

    segmenter: Segmenter
    """The student if it was kept, and otherwise the model of the labels alone."""
    labels: dict[str, int]
    """The length of each label that it learnt from, under a hash of the label."""
    inputs: str
    """What `inputs_of` gave when it was taught."""

    @classmethod
    def latest(cls, store: Store, commit: int) -> "Student | None":
        """Return the last student that the log held at this commit."""
        for event in (logged.event for logged in reversed(store.history[:commit])):
            if isinstance(event, Taught):
                segmenter = stored.from_bytes(store.blobs.get(event.model_blob), event.model_blob)
                return cls(segmenter, store.blobs.get_json(event.labels_blob), event.inputs)
        return None

    @property
    def is_kept(self) -> bool:
        return self.segmenter.training["pool"]["kept"] == "student"

    def holds_for(self, labels: dict[str, int], source: RoundPool) -> bool:
        """Say whether what it learnt is still true, and whether it has still seen nothing that is held out."""
        changed = sum(length for key, length in self.labels.items() if key not in labels)
        return changed <= _CHANGED * sum(self.labels.values()) and self.inputs == inputs_of(source)

    def is_outgrown_by(self, labels: dict[str, int]) -> bool:
        """Say whether today's labels cover enough more text for another teaching."""
        growth = _GROWTH if self.is_kept else _AFTER_A_MISS
        return sum(labels.values()) >= (1 + growth) * sum(self.labels.values())

    def event(self, store: Store, based_on: int) -> Taught:
        """Store the student, and return the event that records it."""
        return Taught(
            based_on=based_on,
            inputs=self.inputs,
            labels_blob=store.blobs.put_json(self.labels),
            model_blob=store.blobs.put(stored.to_bytes(self.segmenter)),
            kept=self.is_kept,
        )


def inputs_of(source: RoundPool) -> str:
    """Return a hash of what a student must not outlive: the held-out text, and the choice of teacher."""
    return digest([source.held_out, source.settings.teacher])


def lengths_of(entries: Iterable[Entry]) -> dict[str, int]:
    """Return how much text each entry's label covers, under a hash of the label."""
    labels = ((label, entry.shown) for entry in entries if (label := entry.label))
    return {hashlib.sha256(label.text.encode() + label.gaps).hexdigest()[:16]: shown for label, shown in labels}
