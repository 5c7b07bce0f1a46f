"""Every sentence that a campaign knows, and the views of them that training and selection need."""

from dataclasses import dataclass, field, replace
from typing import Literal

from rayal.campaign.labels.entry import Arm, Entry
from rayal.text.sentence import Sentence

Part = Literal["seed", "validation", "test", "bought"]
PARTS: tuple[Part, ...] = ("seed", "validation", "test", "bought")
ARMS: tuple[Arm, ...] = ("active", "passive")


@dataclass
class Ledger:
    parts: dict[Part, dict[str, Entry]] = field(default_factory=lambda: {part: {} for part in PARTS})
    """Entries by id. A text that is in two parts has an entry in each."""
    relabels: dict[str, Entry] = field(default_factory=dict)
    """Requests to relabel, by "rBATCH-ID". Their answers are also added to the sentence's own entries."""
    guidelines: list[str] = field(default_factory=lambda: ["original"])
    revisions: list[int | None] = field(default_factory=list)
    """Each revision's guideline, or None once it is undone."""
    rounds: int = 0
    regime: int = 0

    @property
    def guideline(self) -> int:
        return max(filter(None, self.revisions), default=0)

    def guidelines_in_force(self) -> list[str]:
        return [name for index, name in enumerate(self.guidelines) if index in (0, *self.revisions)]

    def is_outdated(self, entry: Entry) -> bool:
        return (winner := entry.winner) is not None and winner.guideline < self.guideline

    def entries(self, identity: str) -> list[Entry]:
        return [part[identity] for part in self.parts.values() if identity in part]

    def with_labels_of(self, later: "Ledger") -> "Ledger":
        """The sentences that were labelled here, as old as here but with their later labels, and the later test set."""

        def relabelled(entry: Entry, newer: Entry) -> Entry:
            old, new = entry.winner, newer.winner
            return replace(entry, answers=[old._replace(gaps=new.gaps)]) if old and new else entry

        parts = {
            part: {k: relabelled(e, later.parts[part][k]) for k, e in own.items()} for part, own in self.parts.items()
        }
        parts["test"] = later.parts["test"]
        return replace(self, parts=parts)

    @property
    def bought(self) -> dict[str, Entry]:
        return self.parts["bought"]

    def labels(self, part: Part) -> list[Sentence]:
        return [label for entry in self.parts[part].values() if (label := entry.label)]

    def common(self) -> list[Entry]:
        """What both arms train on: the seed, and whatever either bought in an earlier regime."""
        folded = (e for e in self.bought.values() if e.regime < self.regime and e.state == "labelled")
        return [*self.parts["seed"].values(), *folded]

    def drawn(self, arm: Arm) -> list[Entry]:
        return [entry for entry in self.bought.values() if entry.draw_by(arm)]

    def own(self, arm: Arm) -> list[Entry]:
        """What the arm has beyond the common labels."""
        return [e for e in self.drawn(arm) if e.regime == self.regime and e.state == "labelled"]
