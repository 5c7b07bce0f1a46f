"""The base of every group of settings, and how one setting is declared."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from rayal.errors import InputError
from rayal.messages.wording import either


@dataclass(frozen=True)
class Declaration:
    """What a setting says about itself, apart from its type and its limits."""

    default: Any
    help: str | Callable[[], str]
    argument_default: Any
    choices: Collection[str] | None
    init: bool
    train: bool
    flag_help: str
    metavar: str | None

    @property
    def comment(self) -> str:
        """The help as it reads now."""
        return self.help() if callable(self.help) else self.help


def setting(
    default: Any,
    help: str | Callable[[], str] = "",
    *,
    choices: Collection[str] | None = None,
    init: bool = False,
    train: bool = True,
    argument_default: Any = ...,
    flag_help: str = "",
    metavar: str | None = None,
    **limits: Any,
) -> Any:
    """Declare a field of a settings class. A default of `...` makes it required.

    Args:
        help: The setting's comment in campaign.toml, and its flag's help. A function can list a registry's names.
        choices: The names that the value may take, such as a registry. It is read each time, since it can grow.
        init: Whether `rayal init` has a flag for the setting.
        train: False keeps a training setting that only a selection uses out of `train`.
        argument_default: The default of the argument and the flag, if it is another way to write the setting's.
        flag_help: The flag's help, if a value is written differently on a command line than in TOML.
        metavar: How the flag's help shows its value.
        limits: pydantic's constraints, such as `ge=1`.
    """
    argument_default = default if argument_default is ... else argument_default
    declared: Any = Declaration(default, help, argument_default, choices, init, train, flag_help, metavar)
    return Field(default, json_schema_extra={"declaration": declared}, **limits)


class Settings(BaseModel):
    """A group of checked values that cannot be changed. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def declaration(cls, name: str) -> Declaration:
        """Return what `setting` was told about this field."""
        field = cls.model_fields[name]
        extra = cast(Mapping[str, Declaration], field.json_schema_extra or setting(field.default).json_schema_extra)
        return extra["declaration"]

    @classmethod
    def recorded(cls, values: Mapping[str, Any], **changes: Any) -> Self:
        """Read the settings that a past round recorded."""
        return cls.model_validate({**values, **changes}, context="recorded")

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Build these settings from the arguments that name one of them."""
        return from_flags(cls, **{name: value for name, value in arguments.items() if name in cls.model_fields})

    @field_validator("*")
    @classmethod
    def _among_the_choices(cls, value: Any, info: ValidationInfo) -> Any:
        """Refuse a name that is not registered. A record stays readable after a name that it holds has gone."""
        choices = cls.declaration(info.field_name or "").choices
        if choices is not None and info.context != "recorded" and value not in choices:
            raise ValueError(f"it should be {either([repr(name) for name in choices])}")
        return value


S = TypeVar("S", bound=Settings)


def flag_of(name: str) -> str:
    """Return the flag that stands for a setting on a command line."""
    return f"-{name}" if len(name) == 1 else "--" + name.replace("_", "-")


def from_flags(kind: type[S], **values: Any) -> S:
    """Build settings, and name the flag of a value that is wrong."""
    try:
        return kind(**values)
    except ValidationError as error:
        path, cause = first_problem(error)
        if not path:
            raise InputError(f"{cause}.") from None
        raise InputError(f"{flag_of(path[0])} cannot be {values[path[0]]!r}: {cause}.") from None


def first_problem(error: ValidationError) -> tuple[list[str], str]:
    """Return where the first wrong value is, and every form that it could have taken."""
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
