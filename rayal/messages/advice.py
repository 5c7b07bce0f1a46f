"""Advice to change a setting, which is a flag in `select` and `train`, and a key of campaign.toml in a campaign."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from rayal.errors import RayalError

_is_in_campaign: ContextVar[bool] = ContextVar("is_in_campaign", default=False)


@dataclass(frozen=True)
class Setting:
    """The part of a message that names a setting, and perhaps the value to give it. It prints as a flag."""

    name: str
    value: str | bool | None = None

    def __str__(self) -> str:
        dashed = self.name.replace("_", "-")
        if self.value is False:
            return f"--no-{dashed}"
        if isinstance(self.value, str):
            return f"--{dashed} {self.value}"
        return f"--{dashed}"

    def as_key(self) -> str:
        """Return the setting as it is written in campaign.toml."""
        if self.value is None:
            return f"`{self.name}`"
        return f"`{self.name} = {json.dumps(self.value)}`"


def advice(*parts: object) -> str:
    """Join the parts of a message, with each `Setting` as the running command takes it."""
    names_a_setting = any(isinstance(part, Setting) for part in parts)
    if takes_flags() or not names_a_setting:
        return "".join(map(str, parts))
    words = [part.as_key() if isinstance(part, Setting) else str(part) for part in parts]
    return "".join(words) + " The settings are in campaign.toml."


def takes_flags() -> bool:
    """Say whether the running command has its settings as flags."""
    return not _is_in_campaign.get()


@contextmanager
def advising_keys() -> Iterator[None]:
    """Have the errors and the advice of this block name their settings as campaign.toml does."""
    token = _is_in_campaign.set(True)
    try:
        yield
    except RayalError as error:
        error.args = (advice(*error.args),)
        raise
    finally:
        _is_in_campaign.reset(token)
