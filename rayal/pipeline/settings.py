"""What to select, and how."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from rayal.errors import InputError

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0)]
Limit = Literal["auto", "off"] | Count


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Training(Settings):
    replicas: Annotated[int, Field(ge=1, le=1000)] = 10
    seed: Seed = 0


class Selecting(Settings):
    n: Annotated[int, Field(ge=1, le=1_000_000)] = 1000
    strategy: Literal["margin", "random"] = "margin"
    length_penalty: Literal["auto"] | Annotated[float, Field(ge=0, le=1000)] = "auto"
    guards: bool = True
    """Off, it turns off every guard below, except a length given as a number."""
    min_length: Limit = "auto"
    max_length: Limit = "auto"
    junk_filter: bool = True
    near_duplicate_filter: bool = True
    quota: Literal["none", "equal", "proportional"] | dict[str, Annotated[float, Field(ge=0, lt=1e18)]] = "none"
    seed: Seed = 0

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
