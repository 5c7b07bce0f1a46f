"""Reads what the names in a published dataset say: which split a file is of, and that it is only a shard."""

import re

from rayal.storage import files
from rayal.storage.urls import own_link

_SHARD = re.compile(r"(?:[-_]\d{5}-of-\d{5}.*|^part[-_].*|^\d+$)")
_SPLIT = re.compile(r"(?:^|/|-)(train|test|validation|valid|dev)(?:/data)?[-_]\d{5}-of-\d{5}[^/]*$")
_SAYS_NOTHING = ("", "data", "train", "test", "validation", "valid", "dev")


def split_of(url: str) -> str | None:
    """Gives the split of a shard that is named as Hugging Face names them."""
    return found[1] if (found := _SPLIT.search(own_link(url))) else None


def domain_of(url: str) -> str:
    """Gives the name of a file or, for a shard, of the nearest thing above it that has a name of its own."""
    if not _SHARD.search(stem := files.stem(url)):
        return stem
    names = [_SHARD.sub("", stem), *reversed(own_link(url).split("/")[:-1])]
    return next((name for name in names if name not in _SAYS_NOTHING), stem)
