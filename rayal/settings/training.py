"""The settings that say how a model is trained, and how it learns from a pool."""

import tomllib
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import ConfigDict, Field, field_validator

from rayal.errors import InputError
from rayal.models import KINDS
from rayal.settings.common import OnDevice, Weight
from rayal.settings.declaration import Settings, setting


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
