"""What an earlier release left unsaid, because it had no other way."""

from collections.abc import Mapping
from typing import Any

from rayal.campaign.labels.ledger import Ledger

_BEFORE_VERSION_3 = {"strategy": "margin", "control": True, "batch_format": "jsonl", "teach": False, "per_arm": True}


def implied_settings(version: int) -> dict[str, Any]:
    """Return the settings of a campaign that began in this format version, wherever it does not state them."""
    return _BEFORE_VERSION_3 if version < 3 else {}


def reprice(ledger: Ledger, settings: Mapping[str, Any]) -> None:
    """Versions 1 and 2 paid all work at the newest prices, so it keeps those that their last round recorded."""
    row, code_point, gap = (settings.get(f"price_per_{unit}", 0) for unit in ("sentence", "code_point", "gap"))
    ledger.first_prices = (row, code_point, gap) if row or code_point or gap else None
