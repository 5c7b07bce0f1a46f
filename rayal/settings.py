"""What to select, and how."""

import tomllib
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from rayal.errors import InputError

Count = Annotated[int, Field(ge=1)]
Limit = Literal["auto", "off"] | Count


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class SchedulePiece(Settings):
    """A weight of a + b * t^alpha, kept within 0 to 1, while the training size t is below `until`."""

    model_config = ConfigDict(allow_inf_nan=False)

    until: int = 2**62
    a: float = 0
    b: float = 0
    alpha: float = Field(1, ge=-10, le=10)


def weight_at(schedule: Sequence[SchedulePiece], size: int) -> float:
    """By the first piece that holds at this size; 0 if none does."""
    piece = next((piece for piece in schedule if size < piece.until), SchedulePiece())
    return min(max(piece.a + piece.b * float(max(size, 1)) ** piece.alpha, 0.0), 1.0)


class Prior(Settings):
    """Beliefs about a learning curve. A spread is a standard deviation: of the log, but for headroom."""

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
    seed: Annotated[int, Field(ge=0)] = Field(0, description="The same seed and input give the same result.")


class OnDevice(Seeded):
    device: Literal["cpu", "cuda"] = Field("cpu", description="cuda trains networks, and runs custom models, on GPUs.")


class Training(OnDevice):
    replicas: int = Field(10, ge=1, le=100, description="Models to train. The best by validation word F1 is kept.")
    model: str = Field("feedforward", description="The scorer: feedforward, perceptron, bilstm or module:Class.")
    mix: dict[str, Annotated[float, Field(ge=0, lt=1e18)] | Literal["rest"] | list[SchedulePiece]] = Field(
        {}, description='Score with several in place of that, such as { perceptron = 0.3, feedforward = "rest" }.'
    )
    combine: Literal["best", "mean"] = Field("best", description="Score with the best replica, or the mean of all.")
    compare_replicas: bool = Field(False, description="Also select with each replica, to see how their batches differ.")

    @field_validator("mix", mode="before")
    @classmethod
    def _mix_from_text(cls, value: Any) -> Any:
        try:
            return tomllib.loads(f"mix = {{ {value} }}")["mix"] if isinstance(value, str) else value
        except tomllib.TOMLDecodeError:
            raise ValueError("it should look like perceptron=0.3,feedforward=0.7") from None

    def shares_at(self, size: int) -> dict[str, float]:
        """Each kind's share of the scorer at this many training sentences. A kind with none is left out."""
        weights = {
            kind: weight_at(w, size) if isinstance(w, list) else w for kind, w in self.mix.items() if w != "rest"
        }
        rest = [kind for kind in self.mix if kind not in weights]
        weights |= dict.fromkeys(rest, max(1 - sum(weights.values()), 0) / max(len(rest), 1))
        if self.mix and not any(weights.values()):
            raise InputError(f"The mix gives every model a weight of 0 at {size:,} training sentences. Change it.")
        total = sum(weights.values())
        return {kind: weight / total for kind, weight in sorted(weights.items()) if weight} or {self.model: 1.0}


class Selecting(OnDevice):
    n: int = Field(1000, ge=1, le=1_000_000, description="Sentences in a batch, for each arm.")
    code_points: int = Field(0, ge=0, description="A batch also stops at this many code points. 0 is no limit.")
    partial: bool = Field(False, description="Ask only for each chosen sentence's most doubtful stretch.")
    strategy: Literal["margin", "coverage", "random"] = Field("margin", description="margin, coverage or random.")
    length_penalty: Literal["auto"] | Annotated[float, Field(ge=0, le=1000)] = Field(
        "auto", description='λ, or "auto" to match the pool\'s mean length.'
    )
    guards: bool = Field(True, description="false turns off the four guards below, but for a length given as a number.")
    min_length: Limit = Field("auto", description='Code points, "off", or "auto" for a third of the pool\'s median.')
    max_length: Limit = Field("auto", description='Code points, "off", or "auto" for the 99.5th percentile.')
    junk_filter: bool = Field(True, description="Leave out URLs, mojibake and other scripts.")
    near_duplicate_filter: bool = Field(True, description="Leave out near-copies.")
    quota: Literal["none", "equal", "proportional"] | dict[str, Annotated[float, Field(ge=0, lt=1e18)]] = Field(
        "none", description='Shares by domain: "none", "equal", "proportional", or { news = 0.6, chat = 0.4 }.'
    )

    @property
    def is_guarded(self) -> bool:
        """A guard would bias a random sample."""
        return self.guards and self.strategy != "random"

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
        if self.partial and self.strategy == "random":
            raise ValueError("Partial annotation needs a model's doubts: use the margin or coverage strategy")
        return self

    @field_validator("quota", mode="before")
    @classmethod
    def _shares_from_text(cls, value: Any) -> Any:
        if isinstance(value, str) and "=" in value:
            return {name.strip(): share for name, _, share in (part.rpartition("=") for part in value.split(","))}
        return value


S = TypeVar("S", bound=Settings)


def from_flags(kind: type[S], **values: Any) -> S:
    """Build settings, and name the flag of a value that is wrong."""
    try:
        return kind(**values)
    except ValidationError as error:
        path, cause = first_problem(error)
        if not path:
            raise InputError(f"{cause}.") from None
        flag = "-n" if path[0] == "n" else "--" + path[0].replace("_", "-")
        raise InputError(f"{flag} cannot be {values[path[0]]!r}: {cause}.") from None


def first_problem(error: ValidationError) -> tuple[list[str], str]:
    """Where the first wrong value is, and every form that it could have taken."""
    problems = error.errors()
    path = [str(part) for part in problems[0]["loc"]]
    forms = [
        p["msg"].removeprefix("Input should be ").split(", unable")[0]
        for p in problems
        if p["input"] == problems[0]["input"]
    ]
    if problems[0]["type"] == "value_error":
        return path, problems[0]["msg"].removeprefix("Value error, ")
    return path, "it should be " + ", or ".join(dict.fromkeys(forms))
