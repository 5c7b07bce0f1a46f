"""Every sentence that a campaign knows, and the views of them that training and selection need."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal

from rayal.campaign.labels.entry import Arm, Entry
from rayal.campaign.labels.expiry import day_of
from rayal.text.sentence import UNKNOWN, Sentence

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

    def standing_guidelines(self) -> list[str]:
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

    def tally(self) -> dict[str, Any]:
        """What `status` says. A cancelled sentence costs nothing unless its answer comes; a skipped one does."""
        states: Counter[str] = Counter()
        pending: Counter[str] = Counter()
        arms = {arm: dict.fromkeys(("sentences", "code_points", "labelled", "pending"), 0) for arm in ARMS}
        spent, shared = {"sentences": 0, "code_points": 0}, 0
        for entry in self.bought.values():
            state = entry.state
            states[state] += 1
            if state == "pending" and entry.issue:
                pending[str(entry.issue.round)] += 1
            if state not in ("cancelled", "released"):
                claims = [arms[arm] for arm in ARMS if entry.draw_by(arm)]
                shared += len(claims) > 1
                for counts in (spent, *claims):
                    counts["sentences"] += 1
                    counts["code_points"] += len(entry.text)
                for counts in claims if state != "skipped" else ():
                    counts[state] += 1
        return {state: states[state] for state in ("labelled", "pending", "skipped", "cancelled")} | {
            "pending_by_round": dict(pending),
            "spent": spent,
            "shared": shared,
            "arms": arms,
            "given": {part: len(self.parts[part]) for part in PARTS[:3]},
            "agreement": self._agreement(),
            "regime": self.regime,
            "guideline": self.guidelines[self.guideline],
            "relabelling": sum(entry.state == "pending" for entry in self.relabels.values()),
            **self._ages(),
        }

    def _ages(self) -> dict[str, Any]:
        """How many labels follow an older guideline, and the training labels by the day and round they came."""
        guideline, outdated, cohorts = self.guideline, 0, Counter[tuple[int, int]]()
        for part, entries in self.parts.items():
            for entry in entries.values():
                if winner := entry.winner:
                    outdated += winner.guideline < guideline
                    cohorts[day_of(winner.time), winner.round] += part in ("seed", "bought")
        return {"outdated": outdated, "cohorts": [[*when, count] for when, count in cohorts.items() if count]}

    def _agreement(self) -> dict[str, Any]:
        """Over the sentences with two votes or more: how many differ, and the share of gaps on which two agree."""
        compared = disputed = same = gaps = 0
        for entry in self.bought.values():
            if len(entry.answers) > 1 and len(votes := [vote.gaps or b"" for vote in entry.votes()]) > 1:
                compared += 1
                disputed += len(set(votes)) > 1
                for first, second in combinations(votes, 2):
                    known = [a == b for a, b in zip(first, second, strict=True) if UNKNOWN not in (a, b)]
                    same, gaps = same + sum(known), gaps + len(known)
        return {"compared": compared, "disputed": disputed, "gap_agreement": same / gaps if gaps else None}
