"""Every sentence that a campaign knows, and the views of them that training and selection need."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from rayal.campaign.labels.answer import Answer, voter_of
from rayal.campaign.labels.entry import Arm, Entry, Prices, labels_of
from rayal.campaign.labels.rows import CHECK, DeliveryRow, Part, sentence_of
from rayal.text.sentence import Sentence
from rayal.text.stretches import row_of

PARTS: tuple[Part, ...] = ("seed", "validation", "test", "bought")
ARMS: tuple[Arm, ...] = ("active", "passive")


@dataclass(frozen=True)
class Retraction:
    """Takes out every answer of one voter, or else of one delivery."""

    voter: str | None
    delivery: int | None


@dataclass
class Ledger:
    """A campaign's state: its sentences with their answers, and what the lead has decided about them."""

    parts: dict[Part, dict[str, Entry]] = field(default_factory=lambda: {part: {} for part in PARTS})
    """Entries by id. A text that is in two parts has an entry in each."""
    relabels: dict[str, Entry] = field(default_factory=dict)
    """Requests to relabel, by "rBATCH-ID". Their answers are also added to the sentence's own entries."""
    checks: dict[str, Entry] = field(default_factory=dict)
    """Training sentences that were sent out as check items, by "c-ID". Their answers never reach a label."""
    unissued: dict[str, Entry] = field(default_factory=dict)
    """Answers to rows of ours that the log has no record of, as after restoring a backup. They wait to be drawn."""
    guidelines: list[str] = field(default_factory=lambda: ["original"])
    revisions: list[int | None] = field(default_factory=list)
    """Each revision's guideline, or None once it is undone."""
    rounds: int = 0
    regime: int = 0
    retractions: list[Retraction | None] = field(default_factory=list)
    """Each retraction, or None once it is undone."""
    names: dict[str, str] = field(default_factory=dict)
    """Each voter's name, as it was first written."""
    deliveries: list[DeliveryRow] = field(default_factory=list)
    brought: Counter[int] = field(default_factory=Counter)
    """How many answers each delivery added."""
    rejected: set[tuple[str, str]] = field(default_factory=set)
    """The id and the voter of each rejected row that has not been mended."""
    unmatched: dict[str, int] = field(default_factory=dict)
    """By file name, the rejected rows whose sentence is not known."""
    prices: Prices | None = None
    """Those of the latest batch, once any batch has had a price."""
    first_prices: Prices | None = None
    """Those of the work that was issued with none."""
    changes: int = 0
    """Grows whenever a label may have changed, so that a model can be seen to be older than its labels."""
    words: Callable[[], list[str]] = list
    """Gives the campaign's word list, which is read only if it is needed."""
    watchers: list[Callable[[str | None], None]] = field(default_factory=list, compare=False)

    def before_change(self, identity: str | None) -> None:
        """Tell the watchers the id of an entry that is about to change, or None if any may."""
        for watcher in self.watchers:
            watcher(identity)

    def ids(self) -> set[str]:
        return {key for entries in (*self.parts.values(), self.relabels, self.checks) for key in entries}

    def voter(self, name: str | None) -> str:
        """The name's voter, whose spelling is remembered."""
        voter = voter_of(name)
        self.names.setdefault(voter, (name or "").strip())
        return voter

    def is_retracted(self, answer: Answer) -> bool:
        return any(
            one.voter == answer.voter if one.delivery is None else one.delivery == answer.delivery
            for one in self.retractions
            if one
        )

    @property
    def retracted_voters(self) -> set[str]:
        return {one.voter for one in self.retractions if one and one.voter is not None}

    def issued(self, identity: str) -> Entry | None:
        """The entry that was sent out under this id, if one was."""
        if identity != sentence_of(identity):
            return (self.checks if identity.startswith(CHECK) else self.relabels).get(identity)
        return self.bought.get(identity) or next((entry for entry in self.entries(identity) if entry.issues), None)

    def all_issued(self) -> Iterator[tuple[str, Entry]]:
        """Every entry that was sent out, with the id that finds it."""
        for entries in (*self.parts.values(), self.relabels, self.checks):
            yield from ((identity, entry) for identity, entry in entries.items() if entry.issues)

    def all_entries(self) -> Iterator[Entry]:
        for entries in (*self.parts.values(), self.relabels, self.checks, self.unissued):
            yield from entries.values()

    @property
    def guideline(self) -> int:
        return max(filter(None, self.revisions), default=0)

    def guidelines_in_force(self) -> list[str]:
        return [name for index, name in enumerate(self.guidelines) if index in (0, *self.revisions)]

    def is_outdated(self, entry: Entry) -> bool:
        return (winner := entry.winner) is not None and winner.guideline < self.guideline

    def entries(self, identity: str) -> list[Entry]:
        return [part[identity] for part in self.parts.values() if identity in part]

    def stretches_by_row(self) -> dict[str, list[str]]:
        """The ids of the stretches that were bought, under the id of their row."""
        found: dict[str, list[str]] = {}
        for entries in self.parts.values():
            for identity in (identity for identity, entry in entries.items() if entry.stretch):
                found.setdefault(row_of(identity), []).append(identity)
        return found

    def row(self, identity: str, stretches: dict[str, list[str]]) -> list[Entry]:
        """The entries that make up the label of a whole row. `stretches` is what `stretches_by_row` gives."""
        return [*self.entries(row := row_of(identity))[:1], *(self.entries(key)[0] for key in stretches.get(row, ()))]

    def with_labels_of(self, later: "Ledger") -> "Ledger":
        """The sentences that were labelled here, as old as here but with their later labels, and the later test set."""

        def relabelled(entry: Entry, newer: Entry) -> Entry:
            old, new = entry.winner, newer.winner
            return replace(entry, answers=[old._replace(gaps=new.gaps)] if new else []) if old else entry

        parts = {
            part: {k: relabelled(e, later.parts[part][k]) for k, e in own.items()} for part, own in self.parts.items()
        }
        parts["test"] = later.parts["test"]
        return replace(self, parts=parts, watchers=[])

    @property
    def bought(self) -> dict[str, Entry]:
        return self.parts["bought"]

    def labels(self, part: Part) -> list[Sentence]:
        return labels_of(self.parts[part].values())

    def training(self) -> list[Entry]:
        """Every entry that the campaign's model may learn from."""
        return [*self.parts["seed"].values(), *self.bought.values()]

    def checked(self, identity: str) -> Entry | None:
        """The sentence, or else the stretch, whose label marks the check item with this id."""
        for key in (row_of(identity), identity.removeprefix(CHECK)):
            if entry := self.parts["seed"].get(key) or self.bought.get(key):
                return entry
        return None

    def is_given(self, part: Part) -> bool:
        """Whether the user brought labels for this set, so that the campaign buys none for it."""
        return any(entry.is_given for entry in self.parts[part].values())

    def common(self) -> list[Entry]:
        """What both arms train on: the seed, and whatever either bought in an earlier regime."""
        folded = (e for e in self.bought.values() if e.regime < self.regime and e.state == "labelled")
        return [*self.parts["seed"].values(), *folded]

    def drawn(self, arm: Arm) -> list[Entry]:
        return [claim for entry in self.bought.values() for claim in entry.claims_by(arm)]

    def own(self, arm: Arm | None) -> list[Entry]:
        """What the arm has beyond the common labels. None stands for both arms."""
        drawn = self.drawn(arm) if arm else self.bought.values()
        return [e for e in drawn if e.regime == self.regime and e.state == "labelled"]
