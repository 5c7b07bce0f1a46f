"""How a declared setting becomes an argument of the API and a flag of a command."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter, signature
from types import SimpleNamespace
from typing import Any, ParamSpec, TypeVar, get_type_hints

from rayal.settings.declaration import Declaration, Settings

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Argument:
    """A setting as one function or command takes it."""

    name: str
    type: Any
    default: Any
    help: str
    metavar: str | None


def arguments_of(command: str, *kinds: type[Settings]) -> list[Argument]:
    """List the settings of these classes that the command, and the function of the same name, take."""
    arguments = {}
    for kind in kinds:
        for name, plain_type in _plain_types(kind).items():
            declared = kind.declaration(name)
            is_taken = {"init": declared.init, "train": declared.train}.get(command, True)
            if is_taken:
                arguments[name] = _argument(name, plain_type, declared, command)
    return list(arguments.values())


def _plain_types(kind: type[Settings]) -> dict[str, Any]:
    """Return each field's type without its limits, which `get_type_hints` leaves out."""
    annotations = {name: field.annotation for name, field in kind.model_fields.items()}
    return get_type_hints(SimpleNamespace(__annotations__=annotations))


def _argument(name: str, plain_type: Any, declared: Declaration, command: str) -> Argument:
    # `init` writes campaign.toml, so its flags show that file's default, wherever there is one to show.
    default = declared.default if command == "init" and declared.default else declared.argument_default
    has_flag_help = declared.flag_help and default == declared.argument_default
    help = declared.flag_help if has_flag_help else declared.comment
    widened_type = plain_type if default == declared.default else plain_type | type(default)
    return Argument(name, widened_type, default, help, declared.metavar)


def takes(*kinds: type[Settings]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Replace a function's `**settings` with a keyword argument for each setting of these classes.

    The function then receives those that were given, and any other keyword is a TypeError.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        *explicit, _ = signature(function).parameters.values()
        added = [
            Parameter(argument.name, Parameter.KEYWORD_ONLY, default=argument.default, annotation=argument.type)
            for argument in arguments_of(function.__name__, *kinds)
        ]
        public = signature(function).replace(parameters=[*explicit, *added])

        @functools.wraps(function)
        def with_settings(*args: P.args, **kwargs: P.kwargs) -> R:
            bound = public.bind(*args, **kwargs)
            return function(*bound.args, **bound.kwargs)

        with_settings.__signature__ = public  # type: ignore[attr-defined]
        return with_settings

    return decorate
