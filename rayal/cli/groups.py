"""Groups of flags, which a command takes as one argument."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import Parameter, signature
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from rayal.api.values import are_files

if TYPE_CHECKING:
    from rayal.settings.arguments import Argument

_PARSED_BY_TYPER = (bool, int, float, bool | None, int | None, float | None, list[str])
"""A value of any other type stays text on the command line, for its setting to parse and check."""


@dataclass(frozen=True)
class Group:
    """Marks an argument, inside `Annotated`, as standing for several flags."""

    flags: Callable[[], Iterable[Parameter]]
    """Lists the flags. It is called only for the command that is asked for, so it may import what it needs."""
    gather: Callable[..., object] = dict
    """Makes the argument from the flags' values."""
    given_only: bool = False
    """Whether a flag that was left at its default is left out of those values."""


def flag(name: str, kind: Any, default: Any, *names: str, **option: Any) -> Parameter:
    """Describe one flag of a group. `names` and `option` are the arguments of typer's `Option`."""
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, Option(*names, **option)]
    )


def settings_of(command: str, *places: str) -> Group:
    """Return the flags that a command has for settings classes, each given as `module:Class`."""

    def flags() -> Iterable[Parameter]:
        from rayal.settings.arguments import arguments_of  # `rayal --help` does without pydantic

        return map(_flag_for, arguments_of(command, *map(resolve_name, places)))

    return Group(flags, given_only=True)


def _flag_for(argument: "Argument") -> Parameter:
    from rayal.settings.declaration import flag_of

    kind = argument.type if argument.type in _PARSED_BY_TYPER else str
    can_be_negated = argument.default is True or kind == bool | None
    names = [] if can_be_negated else [flag_of(argument.name)]  # typer adds --no-NAME to a flag with no name
    shows_default = argument.default not in ("", [])
    options = {"help": argument.help, "metavar": argument.metavar, "show_default": shows_default}
    return flag(argument.name, kind, argument.default, *names, **options)


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command as typer needs it, with each group replaced by its flags."""
    parameters: list[Parameter] = []
    groups: dict[str, tuple[Group, list[Parameter]]] = {}
    for name, parameter in signature(command).parameters.items():
        match getattr(parameter.annotation, "__metadata__", ()):
            case [Group() as group]:
                flags = list(group.flags())
                groups[name] = (group, flags)
                parameters += flags
            case _:
                parameters.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))

    def run(context: Context, **values: Any) -> None:
        for name, (group, flags) in groups.items():
            flag_values = {parameter.name: values.pop(parameter.name) for parameter in flags}
            if group.given_only:
                flag_values = {key: value for key, value in flag_values.items() if _was_typed(key, context)}
            values[name] = group.gather(**flag_values)
        token = are_files.set(True)
        try:
            command(**values)
        finally:
            are_files.reset(token)

    parameters.append(Parameter("context", Parameter.KEYWORD_ONLY, annotation=Context))
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _was_typed(name: str, context: Context) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"
