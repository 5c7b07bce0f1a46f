"""Every sentence that a campaign knows, and the views of them that training and selection need."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from rayal.campaign.labels.answer import Answer, voter_of
from rayal.campaign.labels.entry import Arm, Entry, Issue, Prices, labels_of
from rayal.campaign.labels.rows import CHECK, DeliveryRow, Part, RowKind, kind_of
from rayal.text.sentence import Sentence
from rayal.text.stretches import row_of

PARTS: tuple[Part, ...] = ("seed", "validation", "test", "bought")
ARMS: tuple[Arm, ...] = ("active", "passive")


@dataclass(frozen=True)
class Retraction:
    """Takes out every answer of one voter, or else of one delivery."""

    voter: str | None
    delivery: int | None

    def covers(self, answer: Answer) -> bool:
        return self.voter == answer.voter if self.delivery is None else self.delivery == answer.delivery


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
    """The name of each guideline that has ever been in force. A guideline is known by its place here."""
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
        """Return the name's voter, and remember how the name was first spelt."""
        voter = voter_of(name)
        self.names.setdefault(voter, (name or "").strip())
        return voter

    def is_retracted(self, answer: Answer) -> bool:
        return any(retraction.covers(answer) for retraction in self.retractions if retraction)

    @property
    def retracted_voters(self) -> set[str]:
        return {retraction.voter for retraction in filter(None, self.retractions) if retraction.voter is not None}

    def issued(self, identity: str) -> Entry | None:
        """Return the entry that was sent out under this id, if one was."""
        if entry := self.bought.get(identity):
            return entry
        match kind_of(identity):
            case RowKind.CHECK:
                return self.checks.get(identity)
            case RowKind.RELABEL:
                return self.relabels.get(identity)
        return next((entry for entry in self.entries(identity) if entry.issues), None)

    def all_issued(self) -> Iterator[tuple[str, Entry]]:
        """Yield every entry that was sent out, with the id that finds it."""
        for entries in (*self.parts.values(), self.relabels, self.checks):
            yield from ((identity, entry) for identity, entry in entries.items() if entry.issues)

    def all_entries(self) -> Iterator[Entry]:
        for entries in (*self.parts.values(), self.relabels, self.checks, self.unissued):
            yield from entries.values()

    def all_issues(self) -> Iterator[Issue]:
        for entry in self.all_entries():
            yield from entry.issues

    @property
    def guideline(self) -> int:
        """The guideline in force."""
        return max(filter(None, self.revisions), default=0)

    def first_revision_of(self, guideline: int) -> int:
        """Return the number of the guideline's first revision that has not been undone."""
        return self.revisions.index(guideline) + 1

    def guidelines_in_force(self) -> list[str]:
        return [name for index, name in enumerate(self.guidelines) if index in (0, *self.revisions)]

    def is_outdated(self, entry: Entry) -> bool:
        """Whether the entry's label follows an earlier guideline."""
        return (winner := entry.winner) is not None and winner.guideline < self.guideline

    def entries(self, identity: str) -> list[Entry]:
        """Return the sentence's entry in each part that has it."""
        return [part[identity] for part in self.parts.values() if identity in part]

    def stretches_by_row(self) -> dict[str, list[str]]:
        """Return the ids of the stretches that were bought, under the id of their row."""
        stretches: dict[str, list[str]] = {}
        for entries in self.parts.values():
            for identity, entry in entries.items():
                if entry.stretch:
                    stretches.setdefault(row_of(identity), []).append(identity)
        return stretches

    def row(self, identity: str, stretches: dict[str, list[str]]) -> list[Entry]:
        """Return the entries that make up the label of a whole row. `stretches` is what `stretches_by_row` gives."""
        row = row_of(identity)
        whole = self.entries(row)[:1]
        return whole + [self.entries(stretch)[0] for stretch in stretches.get(row, ())]

    def with_labels_of(self, later: "Ledger") -> "Ledger":
        """Return this ledger with the later one's labels and test set. No sentence is added, and none gets younger."""

        def relabelled(entry: Entry, later_entry: Entry) -> Entry:
            if (old := entry.winner) is None:
                return entry
            new = later_entry.winner
            return replace(entry, answers=[old._replace(gaps=new.gaps)] if new else [])

        parts = {
            part: {identity: relabelled(entry, later.parts[part][identity]) for identity, entry in entries.items()}
            for part, entries in self.parts.items()
        }
        parts["test"] = later.parts["test"]
        return replace(self, parts=parts, watchers=[])

    @property
    def bought(self) -> dict[str, Entry]:
        return self.parts["bought"]

    def labels(self, part: Part) -> list[Sentence]:
        return labels_of(self.parts[part].values())

    def training(self) -> list[Entry]:
        """Return every entry that the campaign's model may learn from."""
        return [*self.parts["seed"].values(), *self.bought.values()]

    def checked(self, identity: str) -> Entry | None:
        """Return the sentence, or else the stretch, whose label marks the check item with this id."""
        for key in (row_of(identity), identity.removeprefix(CHECK)):
            if entry := self.parts["seed"].get(key) or self.bought.get(key):
                return entry
        return None

    def is_given(self, part: Part) -> bool:
        """Whether the user brought labels for this set, so that the campaign buys none for it."""
        return any(entry.is_given for entry in self.parts[part].values())

    def common(self) -> list[Entry]:
        """Return what both arms train on: the seed, and whatever either bought in an earlier regime."""
        earlier = (entry for entry in self.bought.values() if entry.regime < self.regime and entry.state == "labelled")
        return [*self.parts["seed"].values(), *earlier]

    def drawn(self, arm: Arm) -> list[Entry]:
        return [claim for entry in self.bought.values() for claim in entry.claims_by(arm)]

    def own(self, arm: Arm | None) -> list[Entry]:
        """Return what the arm has beyond the common labels. None stands for both arms."""
        drawn = self.drawn(arm) if arm else self.bought.values()
        return [entry for entry in drawn if entry.regime == self.regime and entry.state == "labelled"]
