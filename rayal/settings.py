"""The settings of training and of selection. `rayal.declaring` carries each to the API, the commands and the file."""

import tomllib
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from rayal.declaring import Settings, either, setting
from rayal.errors import InputError
from rayal.models import KINDS
from rayal.selection.strategies import STRATEGIES

Count = Annotated[int, Field(ge=1)]
Weight = Annotated[float, Field(ge=0, lt=1e18)]
Limit = Literal["auto", "off"] | Count


class SchedulePiece(Settings):
    """A piece gives the weight a + b * t^alpha, kept within 0 to 1, while the training size t is below `until`."""

    model_config = ConfigDict(allow_inf_nan=False)

    until: int = 2**62
    a: float = 0
    b: float = 0
    alpha: float = Field(1, ge=-10, le=10)


def weight_at(schedule: Sequence[SchedulePiece], size: int) -> float:
    """Return the weight that the first piece to hold at this size gives, or 0 if none holds."""
    piece = next((piece for piece in schedule if size < piece.until), SchedulePiece())
    return min(max(piece.a + piece.b * float(max(size, 1)) ** piece.alpha, 0.0), 1.0)


class Prior(Settings):
    """What is expected of a learning curve. A spread is the standard deviation of the log, or of headroom itself."""

    model_config = ConfigDict(allow_inf_nan=False)

    exponent: float = Field(0.35, gt=0)
    exponent_spread: float = Field(0.5, ge=0, le=5)
    headroom: float = Field(0.7, gt=0, le=1)
    """The share of the seed model's error that labels without end would remove."""
    headroom_spread: float = Field(0.25, ge=0)
    efficiency: float = Field(1.0, gt=0)
    """How many passive labels an active one is worth."""
    efficiency_spread: float = Field(1.0, ge=0, le=5)


class Seeded(Settings):
    """The setting of everything that draws at random."""

    seed: int = setting(0, "The same seed and input give the same result.", ge=0, init=True)


class OnDevice(Seeded):
    """The settings that training and selection share."""

    device: Literal["cpu", "cuda"] = setting("cpu", "cuda runs a teacher, and a custom model, on GPUs.")


class Training(OnDevice):
    """The settings that say how a scorer is trained."""

    replicas: int = setting(10, "Models to train. The best by validation word F1 is kept.", ge=1, le=100, init=True)
    model: str = setting("feedforward", lambda: f"The scorer: {', '.join(KINDS)}, bilstm or module:Class.", init=True)
    mix: dict[str, Weight | Literal["rest"] | list[SchedulePiece]] = setting(
        {},
        'Score with several in place of that, such as { perceptron = 0.3, feedforward = "rest" }.',
        argument_default="",
        flag_help="Several kinds as one, such as perceptron=0.3,feedforward=0.7.",
    )
    combine: Literal["best", "mean"] = setting("best", "Score with the best replica, or the mean of all.")
    compare_replicas: bool = setting(
        False, "Also select with each replica, to see how their batches differ.", train=False
    )

    @field_validator("mix", mode="before")
    @classmethod
    def _mix_from_text(cls, value: Any) -> Any:
        try:
            return tomllib.loads(f"mix = {{ {value} }}")["mix"] if isinstance(value, str) else value
        except tomllib.TOMLDecodeError:
            raise ValueError("it should look like perceptron=0.3,feedforward=0.7") from None

    def shares_at(self, size: int) -> dict[str, float]:
        """Return each kind's share of the scorer at this many training sentences. A kind with none is left out."""
        weights = {
            kind: weight_at(w, size) if isinstance(w, list) else w for kind, w in self.mix.items() if w != "rest"
        }
        rest = [kind for kind in self.mix if kind not in weights]
        weights |= dict.fromkeys(rest, max(1 - sum(weights.values()), 0) / max(len(rest), 1))
        if self.mix and not any(weights.values()):
            raise InputError(f"The mix gives every model a weight of 0 at {size:,} training sentences. Change it.")
        total = sum(weights.values())
        return {kind: weight / total for kind, weight in sorted(weights.items()) if weight} or {self.model: 1.0}


class Teaching(Settings):
    """The settings that say how a model learns from a pool."""

    sample: int = setting(20_000_000, "The most code points of the pool to learn from.", ge=1)
    teacher: str = setting(
        "", "A pretrained encoder that cuts the most doubtful text.", metavar="NAME_OR_FOLDER", init=True
    )
    teacher_minutes: float = setting(30.0, "How long that encoder may spend cutting.", gt=0)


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


class PoolReading(Settings):
    """The settings that say how a pool's files are read."""

    text_column: str = setting("text", "The column that holds the sentences, or a path such as a.b.", init=True)
    domain_column: Annotated[str, BeforeValidator(lambda name: name or "")] = setting(
        "",
        '"" means the column named domain, or the only partition.',
        init=True,
        train=False,
        argument_default=None,
        flag_help="The column that holds each sentence's domain. [default: domain]",
    )
    skip_corrupt: bool = setting(False, "Leave out damaged pool files and a few bad labels, and list them.", init=True)
