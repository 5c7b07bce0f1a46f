"""Groups of flags, which a command takes as one argument."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import Parameter, signature
from pkgutil import resolve_name
from typing import Annotated, Any

from typer import Context, Option

from rayal.api.values import are_files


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
        from rayal.settings.arguments import arguments_of
        from rayal.settings.declaration import flag_of  # `rayal --help` does without pydantic

        for one in arguments_of(command, *map(resolve_name, places)):
            # A value of any other type stays text here, for its setting to parse and check.
            plain = (bool, int, float, bool | None, int | None, float | None, list[str])
            kind = one.type if one.type in plain else str
            has_no_form = one.default is True or kind == bool | None  # which typer adds to a flag with no name
            names, shown = [] if has_no_form else [flag_of(one.name)], one.default not in ("", [])
            yield flag(one.name, kind, one.default, *names, help=one.help, metavar=one.metavar, show_default=shown)

    return Group(flags, given_only=True)


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command as typer needs it, with each group replaced by its flags."""
    parameters: list[Parameter] = []
    groups: dict[str, tuple[Group, list[Parameter]]] = {}
    for name, parameter in signature(command).parameters.items():
        match getattr(parameter.annotation, "__metadata__", ()):
            case [Group() as group]:
                groups[name] = group, (flags := list(group.flags()))
                parameters += flags
            case _:
                parameters.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))

    def run(context: Context, **values: Any) -> None:
        given = {name for name in values if (source := context.get_parameter_source(name)) and source.name != "DEFAULT"}
        for name, (group, flags) in groups.items():
            own = {one.name: values.pop(one.name) for one in flags}
            values[name] = group.gather(**{key: own[key] for key in own if key in given or not group.given_only})
        token = are_files.set(True)
        try:
            command(**values)
        finally:
            are_files.reset(token)

    parameters.append(Parameter("context", Parameter.KEYWORD_ONLY, annotation=Context))
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
