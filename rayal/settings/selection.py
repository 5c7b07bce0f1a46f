"""The settings that say how many sentences are chosen, and which."""

import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from rayal.messages.wording import either
from rayal.selection.strategies import STRATEGIES
from rayal.settings.common import OnDevice, Weight
from rayal.settings.declaration import setting

Count = Annotated[int, Field(ge=1)]
Limit = Literal["auto", "off"] | Count


class Selecting(OnDevice):
    """The settings that say how many sentences are chosen, and which."""

    n: int = setting(
        1000,
        "Sentences in a batch.",
        ge=1,
        le=1_000_000,
        argument_default=None,
        flag_help="Sentences in a batch. [default: 1000, or what fits --code-points]",
    )
    code_points: int = setting(0, "A batch also stops at this many code points. 0 is no limit.", ge=0)
    partial: bool = setting(False, "Ask about stretches of a few words, and show nothing else of their rows.")
    strategy: str = setting("margin", lambda: f"{either(STRATEGIES)}.", choices=STRATEGIES)
    length_penalty: Literal["auto"] | Annotated[float, Field(ge=0, le=1000)] = setting(
        "auto", 'λ, or "auto" to match the pool\'s lengths.', metavar="auto|λ"
    )
    guards: bool = setting(
        True,
        "false turns off the four guards below, but for a length given as a number.",
        flag_help="--no-guards turns off the four guards below, but for a length given as a number.",
    )
    min_length: Limit = setting("auto", 'Code points, "off", or "auto" for rare fragments only.', metavar="auto|off|N")
    max_length: Limit = setting(
        "auto", 'Code points, "off", or "auto" for the 99.5th percentile.', metavar="auto|off|N"
    )
    junk_filter: bool = setting(True, "Leave out URLs, mojibake and other scripts.")
    near_duplicate_filter: bool = setting(True, "Leave out near-copies.")
    quota: Literal["none", "equal", "proportional"] | dict[str, Weight] = setting(
        "none",
        'Shares by domain: "none", "equal", "proportional", or { news = 0.6, chat = 0.4 }.',
        flag_help="Shares by domain: none, equal, proportional, or news=0.6,chat=0.4.",
    )

    @property
    def is_guarded(self) -> bool:
        """Whether the guards apply. They would bias a random sample."""
        return self.guards and STRATEGIES[self.strategy].guards

    @model_validator(mode="before")
    @classmethod
    def _enough_for_the_code_points(cls, values: Any) -> Any:
        """With no n, a size in code points is the only limit, for any batch whose lines average four or more."""
        if values.get("n", 0) is None:
            size = values.get("code_points")
            return values | {"n": min(size // 4 + 1, 1_000_000) if isinstance(size, int) and size > 0 else 1000}
        return values

    @model_validator(mode="after")
    def _partial_needs_doubts(self) -> Self:
        able = [name for name, strategy in STRATEGIES.items() if strategy.partial]
        if self.partial and self.strategy in STRATEGIES and self.strategy not in able:
            raise ValueError(f"Partial annotation needs a model's doubts: use the {either(able)} strategy")
        return self

    @field_validator("quota", mode="before")
    @classmethod
    def _shares_from_text(cls, value: Any) -> Any:
        if isinstance(value, str) and "=" in value:
            value = {name: share for name, _, share in (part.rpartition("=") for part in value.split(","))}
        return {domain_name(str(name)): share for name, share in value.items()} if isinstance(value, dict) else value


def domain_name(typed: str) -> str:
    """Gives the one name for a domain that was typed with stray spaces, or saved with its accents apart."""
    return unicodedata.normalize("NFC", typed).strip().strip("\u200b\ufeff").strip()
