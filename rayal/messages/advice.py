"""A message advises a flag of `select`. Where a campaign runs the same code, it advises the key of campaign.toml."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rayal.errors import RayalError

_keys: ContextVar[Collection[str]] = ContextVar("keys", default=())
_FLAG = re.compile(r"(?<![\w/-])--(no-)?([a-z]+(?:-[a-z]+)*)(?: (off|cpu|random)\b)?")


@contextmanager
def naming_keys(keys: Collection[str]) -> Iterator[None]:
    """Have the errors of this block, and what it passes to `advised`, name these settings as campaign.toml does."""
    token = _keys.set(keys)
    try:
        yield
    except RayalError as error:
        error.args = (advised(str(error)),)
        raise
    finally:
        _keys.reset(token)


def takes_flags() -> bool:
    """Say whether the command that is running has its settings as flags."""
    return not _keys.get()


def advised(message: str) -> str:
    """Return the message with each setting as the command that is running takes it."""

    def as_key(flag: re.Match[str]) -> str:
        if (key := flag[2].replace("-", "_")) not in _keys.get():
            return flag[0]
        value = " = false" if flag[1] else f' = "{flag[3]}"' if flag[3] else ""
        return f"`{key}{value}`"

    changed = _FLAG.sub(as_key, message)
    return changed if changed == message else f"{changed} The settings are in campaign.toml."
