"""What to select, and how."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from rayal.errors import InputError

Count = Annotated[int, Field(ge=1)]
Limit = Literal["auto", "off"] | Count


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Seeded(Settings):
    seed: Annotated[int, Field(ge=0)] = Field(0, description="The same seed and input give the same result.")


class Training(Seeded):
    replicas: int = Field(10, ge=1, le=1000, description="Models to train. The best by validation word F1 is kept.")


class Selecting(Seeded):
    n: int = Field(1000, ge=1, le=1_000_000, description="Sentences in a batch, for each arm.")
    code_points: int = Field(0, ge=0, description="A batch also stops at this many code points. 0 is no limit.")
    strategy: Literal["margin", "random"] = Field("margin", description="margin or random.")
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
