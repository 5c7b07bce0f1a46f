"""What an earlier release left unsaid, because it had no other way."""

from typing import Any

_BEFORE_VERSION_3 = {"strategy": "margin", "control": True, "batch_format": "jsonl", "teach": False, "per_arm": True}


def implied_settings(version: int) -> dict[str, Any]:
    """Return the settings of a campaign that began in this format version, wherever it does not state them."""
    return _BEFORE_VERSION_3 if version < 3 else {}
