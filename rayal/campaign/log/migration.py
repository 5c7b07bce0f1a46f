"""Opens the commits of earlier format versions. Nothing else in a campaign knows that there are any."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, cast

from rayal.campaign import settings_file
from rayal.campaign.labels import decisions, updates
from rayal.campaign.labels.answer import UNSIGNED, Answer
from rayal.campaign.labels.entry import Entry
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import AnswerRow, BatchKind, DeliveryRow, gaps_from_text, sentence_of
from rayal.campaign.labels.tally import Tally
from rayal.campaign.labels.votes import commonest, labels_among
from rayal.campaign.log import events
from rayal.campaign.log.commits import Commit
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.settings_file import Values

_BEFORE_VERSION_3 = {"strategy": "margin", "control": True, "batch_format": "jsonl", "teach": False}
"""The settings of a campaign that began before format version 3, wherever it does not state them."""
_PER_ARM = "per_arm"
"""Such a campaign's `budget` is each arm's, until its campaign.toml sets this key to false."""


class _Delivered(events.Received):
    """Version 1 had a commit for each file, which described that file itself."""

    row: dict[str, Any]

    def deliveries(self, read: Callable[[str], list[DeliveryRow]]) -> list[DeliveryRow]:
        return [cast(DeliveryRow, self.row)]


def _todays_values(values: Values, first_version: int) -> Values:
    """Return stated or recorded settings under today's keys, for a campaign that began in this format version."""
    implied = _BEFORE_VERSION_3 if first_version < 3 else {}
    return implied | {key: value for key, value in values.items() if key != _PER_ARM}


class SettingsFile(NamedTuple):
    """What campaign.toml means today."""

    settings: CampaignSettings
    converted: bytes | None
    """If the file's budget is each arm's, the file with a budget for everything in its place."""


def read_settings(data: bytes, url: str, first_version: int, tally: Callable[[], Tally]) -> SettingsFile:
    """Read campaign.toml, for a campaign that began in this format version."""
    stated: dict[str, Any] = {}

    def convert(values: Values) -> Values:
        stated.update(values)
        return _todays_values(values, first_version)

    settings = settings_file.from_toml(data, url, convert)
    if not _is_per_arm(stated, first_version):
        return SettingsFile(settings, None)
    budget = _budget_for_everything(settings, tally())
    converted = settings_file.with_value(data, "budget", budget, "for everything that is issued, in all arms together")
    converted = settings_file.with_value(converted, _PER_ARM, False, "keep this: it says that `budget` was converted")
    return SettingsFile(settings.model_copy(update={"budget": budget}), converted)


def recorded_settings(logged: Values, version: int, first_version: int, tally: Callable[[], Tally]) -> CampaignSettings:
    """Return the settings that a round recorded. Its budget is converted as the file's is, so that they compare.

    `version` is the format version of the round's own commit, and `first_version` that of the campaign's first.
    """
    settings = CampaignSettings.recorded(_todays_values(logged, first_version))
    if not _is_per_arm(logged, version):
        return settings
    return settings.model_copy(update={"budget": _budget_for_everything(settings, tally())})


def _is_per_arm(values: Values, version: int) -> bool:
    return bool(values.get(_PER_ARM, version < 3))


def _budget_for_everything(settings: CampaignSettings, tally: Tally) -> float:
    """Return all that has been issued, plus what each arm had left of its own budget."""
    unit = settings.budget_unit
    if unit in ("hours", "money"):  # these always covered everything
        return settings.budget
    key: Literal["sentences", "code_points"] = "sentences" if unit == "sentences" else "code_points"
    left = sum(max(settings.budget - tally["arms"][arm][key], 0) for arm in settings.arms)
    return tally["spent"][key] + left


def event_of(commit: Commit, earlier: Callable[[], Sequence[events.Event]]) -> events.Event:
    """Return a commit's event as today's. `earlier` gives the events before it."""
    stored: Mapping[str, Any] = commit.body["event"]
    if stored["type"] == "published" and commit.version < 3:
        kind = BatchKind.RELABEL if stored.get("relabel") else BatchKind.ROUND
        return events.Published(batch=stored.get("batch") or kind.batch_name(stored["round"]))
    if stored["type"] == "delivered" and commit.version == 1:
        return _delivered(stored, earlier())
    return events.EVENT.validate_python(stored)


def _delivered(stored: Mapping[str, Any], earlier: Sequence[events.Event]) -> _Delivered:
    row = {key: stored[key] for key in ("name", "sha256", "stamp", "error", "counts")}
    rows = [event.row for event in earlier if isinstance(event, _Delivered)] + [row]
    latest_errors = {delivery["name"]: delivery["error"] for delivery in rows}
    return _Delivered(
        row=row,
        deliveries_blob="",
        answers_blob=stored["answers_blob"],
        rejects_blob=stored["rejects_blob"],
        raw=[row["sha256"]],
        unreadable=[error for error in latest_errors.values() if error],
    )


def changes_labels(commit: Commit, parent: Commit | None, event: events.Event) -> bool:
    """Say whether any label may have come or changed with this commit."""
    if commit.version > 2:
        return commit.body["changes_labels"]
    if parent and parent.version == 2:
        return _changes_so_far(commit) != _changes_so_far(parent)
    if isinstance(event, events.Received):
        return bool(event.answers_blob)
    return isinstance(event, events.Revised | events.Undone | events.Retracted | events.RegimeStarted)


def _changes_so_far(commit: Commit) -> int:
    """Version 2 held the tally in the commit itself."""
    return cast(Any, commit.body)["tally"]["changes"]


class Converter:
    """Replays the events that meant something else when they were made, so that the ledger is as it was then.

    Version 1 counted whole sentences and not gaps, and gave a tie to the latest answer. Each answer was a ballot
    under its name as spelt, or under its file's name. Where today's vote would give another label, the old one is
    pinned. So it stands until the sentence's answers change, and today's rules hold from then on.
    """

    def __init__(self, ledger: Ledger, read_rows: Callable[[str], Any]) -> None:
        self._ledger = ledger
        self._read_rows = read_rows
        self._ballot_names: dict[tuple[str, int | None, bytes | None], list[str]] = {}
        """The names on version 1's ballots, by the text, the delivery and the gaps."""

    def replayed(self, event: events.Event, time: float, version: int) -> bool:
        """Give an event the meaning that it had when it was made. Return False if today's meaning is still due."""
        match event:
            case events.Selected() | events.Finished() if version < 3:
                self._take_prices(event.settings)
                return False
            case _Delivered():
                self._deliver(event, time)
            case events.Revised() if version == 1:  # it brought back nothing that an undo had set aside
                rows = self._read_rows(event.labels_blob)
                decisions.add_revision(self._ledger, event.guideline, rows, time, is_blanket=not event.deliveries)
                self._pin_labels(self._ledger.all_entries())
            case events.Undone() if version == 1:
                decisions.undo_revision(self._ledger, event.revision)
                self._pin_labels(self._ledger.all_entries())
            case events.Reinstated() if version < 4:
                self._reinstate(event.retraction)
            case _:
                return False
        return True

    def _take_prices(self, settings: Values) -> None:
        """All work was paid at the newest prices, so it keeps those that the last round recorded."""
        row, code_point, gap = (settings.get(f"price_per_{unit}", 0) for unit in ("sentence", "code_point", "gap"))
        self._ledger.first_prices = (row, code_point, gap) if row or code_point or gap else None

    def _reinstate(self, retraction: int) -> None:
        """A withdrawn offer was forgotten, and later answers number their issues without it."""
        for entry in decisions.undo_retraction(self._ledger, retraction):
            del entry.issues[0]
            entry.renumber_issues(-1)

    def _deliver(self, event: _Delivered, time: float) -> None:
        ledger = self._ledger
        rows: list[AnswerRow] = self._read_rows(event.answers_blob) if event.answers_blob else []
        names = [UNSIGNED if row["voter"].startswith("file ") else row["voter"] for row in rows]
        delivery = cast(DeliveryRow, event.row)
        unmatched = {delivery["name"]: delivery["counts"]["rejected"]}
        updates.add_delivery(ledger, delivery | {"author": names[0] if names else "", "unmatched": unmatched})
        number = len(ledger.deliveries)
        for row, name in zip(rows, names, strict=True):
            entry = ledger.issued(row["id"])
            assert entry is not None
            updates.add_answers(
                ledger, [row | {"voter": name, "delivery": number, "issue": len(entry.issues) - 1}], time
            )
            self._ballot_names.setdefault((entry.text, number, gaps_from_text(row["gaps"])), []).append(row["voter"])
            self._pin_labels(ledger.entries(sentence_of(row["id"])))

    def _pin_labels(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if len(entry.answers) > 1 and (winner := entry.winner):
                gaps = commonest(self._ballots(entry)).gaps
                if gaps != winner.gaps:
                    entry.pin(gaps)

    def _ballots(self, entry: Entry) -> list[Answer]:
        """Return the latest ballot under each name, oldest first. Only those of the newest revision counted."""
        labels = labels_among(entry.answers)
        newest = max((label.guideline, label.revision or 0) for label in labels)
        latest: dict[str, Answer] = {}
        for label in labels:
            if (label.guideline, label.revision or 0) == newest:
                for name in self._ballot_names.get((entry.text, label.delivery, label.gaps), [label.voter]):
                    latest.pop(name, None)
                    latest[name] = label
        return list(latest.values())
