"""Opens the commits of earlier format versions. Nothing else in a campaign knows that there are any."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, cast

from rayal.campaign import settings_file
from rayal.campaign.labels import decisions, updates
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import AnswerRow, BatchKind, DeliveryRow
from rayal.campaign.labels.tally import Tally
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


def todays_values(values: Values, first_version: int) -> Values:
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
        return todays_values(values, first_version)

    settings = settings_file.from_toml(data, url, convert)
    if not stated.get(_PER_ARM, first_version < 3):
        return SettingsFile(settings, None)
    budget = _budget_for_everything(settings, tally())
    converted = settings_file.with_value(data, "budget", budget, "for everything that is issued, in all arms together")
    converted = settings_file.with_value(converted, _PER_ARM, False, "keep this: it says that `budget` was converted")
    return SettingsFile(settings.model_copy(update={"budget": budget}), converted)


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
        row = {key: stored[key] for key in ("name", "sha256", "stamp", "error", "counts")}
        rows = [*(event.row for event in earlier() if isinstance(event, _Delivered)), row]
        return _Delivered(
            row=row, deliveries_blob="", answers_blob=stored["answers_blob"], rejects_blob=stored["rejects_blob"],
            raw=[row["sha256"]], unreadable=list(filter(None, {one["name"]: one["error"] for one in rows}.values())),
        )  # fmt: skip
    return events.EVENT.validate_python(stored)


def changes_labels(commit: Commit, parent: Commit | None, event: events.Event) -> bool:
    """Say whether any label may have come or changed with this commit."""
    if commit.version > 2:
        return commit.body["changes_labels"]
    if parent and parent.version == 2:
        now, before = (cast(Any, one.body)["tally"]["changes"] for one in (commit, parent))
        return now != before
    if isinstance(event, events.Received):
        return bool(event.answers_blob)
    return isinstance(event, events.Revised | events.Undone | events.Retracted | events.RegimeStarted)


def replayed(ledger: Ledger, event: events.Event, rows: Callable[[str], Any], time: float, version: int) -> bool:
    """Give an event the meaning that it had when it was made. Return whether that was all of it."""
    if isinstance(event, events.Selected | events.Finished) and version < 3:
        # All work was paid at the newest prices, so it keeps those that the last round recorded.
        row, code_point, gap = (event.settings.get(f"price_per_{one}", 0) for one in ("sentence", "code_point", "gap"))
        ledger.first_prices = (row, code_point, gap) if row or code_point or gap else None
    elif isinstance(event, events.Revised) and version == 1:
        decisions.revise(ledger, event.guideline, rows(event.labels_blob), time, not event.deliveries, as_ballots=True)
        return True
    elif isinstance(event, events.Reinstated) and version < 4:
        # A withdrawn offer was forgotten, and later answers number their issues without it.
        for entry in decisions.undo_retraction(ledger, event.retraction):
            del entry.issues[0]
            entry.renumber_issues(-1)
        return True
    elif isinstance(event, _Delivered):
        _deliver(ledger, cast(DeliveryRow, event.row), rows(event.answers_blob) if event.answers_blob else [], time)
        return True
    return False


def _deliver(ledger: Ledger, delivery: DeliveryRow, rows: list[AnswerRow], time: float) -> None:
    """In version 1 an unsigned answer voted under its file's name, and names had case. Their ballots keep that."""
    names = ["" if row["voter"].startswith("file ") else row["voter"] for row in rows]
    unmatched = {delivery["name"]: delivery["counts"]["rejected"]}
    updates.add_delivery(ledger, delivery | {"author": names[0] if names else "", "unmatched": unmatched})
    for row, name in zip(rows, names, strict=True):
        entry = ledger.issued(row["id"])
        assert entry is not None
        now = row | {"voter": name, "delivery": len(ledger.deliveries), "issue": len(entry.issues) - 1}
        updates.add_answers(ledger, [now], time, ballot=row["voter"])
