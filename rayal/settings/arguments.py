"""How a declared setting becomes an argument of the API and a flag of a command."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter, signature
from types import SimpleNamespace
from typing import Any, ParamSpec, TypeVar, get_type_hints

from rayal.settings.declaration import Settings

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
    found = {}
    for kind in kinds:
        annotated = SimpleNamespace(__annotations__={name: one.annotation for name, one in kind.model_fields.items()})
        for name, plain_type in get_type_hints(annotated).items():  # which leaves the limits out of the types
            one = kind.declaration(name)
            if (command == "init" and not one.init) or (command == "train" and not one.train):
                continue
            # `init` writes campaign.toml, so its flags show that file's default, wherever there is one to show.
            default = one.default if command == "init" and one.default else one.argument_default
            help = (default == one.argument_default and one.flag_help) or one.comment
            widened = plain_type if default == one.default else plain_type | type(default)
            found[name] = Argument(name, widened, default, help, one.metavar)
    return list(found.values())


def takes(*kinds: type[Settings]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Replace a function's `**settings` with a keyword argument for each setting of these classes.

    The function then receives those that were given, and any other keyword is a TypeError.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        *own, _ = signature(function).parameters.values()
        added = [
            Parameter(one.name, Parameter.KEYWORD_ONLY, default=one.default, annotation=one.type)
            for one in arguments_of(function.__name__, *kinds)
        ]
        public = signature(function).replace(parameters=[*own, *added])

        @functools.wraps(function)
        def with_settings(*args: P.args, **kwargs: P.kwargs) -> R:
            bound = public.bind(*args, **kwargs)
            return function(*bound.args, **bound.kwargs)

        with_settings.__signature__ = public  # type: ignore[attr-defined]
        return with_settings

    return decorate
