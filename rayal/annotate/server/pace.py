"""How often a server commits: at once while it is little used, and seldom under a steady stream of answers."""

from dataclasses import dataclass

BURST = 20
SECONDS_A_COMMIT = 1800


@dataclass
class Pace:
    """A token bucket. Every command reads the whole log, so a busy day must add only dozens of commits to it."""

    _full_at: float = float("-inf")

    def allows(self, now: float) -> bool:
        """Whether a commit may be made now. If so, it is counted."""
        if self._full_at - now > (BURST - 1) * SECONDS_A_COMMIT:
            return False
        self._full_at = max(self._full_at, now) + SECONDS_A_COMMIT
        return True
