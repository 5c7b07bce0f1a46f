"""Tells which files of a folder or an archive hold its data and not its notes, and which domain each stands for."""

import logging
import re
from collections.abc import Callable

from rayal.formats import FORMATS
from rayal.formats.names import MANIFEST
from rayal.formats.splits import SPLIT_NAMES
from rayal.formats.text.raw_text import is_unspaced
from rayal.formats.tools import brat
from rayal.io import archives
from rayal.io.signatures import PARQUET
from rayal.storage import files
from rayal.storage.urls import own_link

log = logging.getLogger(__name__)

_METADATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
_NOTE = re.compile(r"(?:readme|licen[cs]e|notice|citation|copying|changelog)(?:\.(?:txt|rst|cff|bib))?")


_SHARD = re.compile(r"(?:[-_]\d{5}-of-\d{5}.*|^part[-_].*|^\d+(?:_\d{5})?$)")
_SAYS_NOTHING = ("", "data", *SPLIT_NAMES)


def is_beside_the_data(name: str, head: Callable[[], bytes] | None = None) -> bool:
    """Says whether a file that was found in a folder or an archive is only there to describe the others.

    A set of sentences may be called `notice` too, so such a file is judged by its first bytes, which `head` gives.
    """
    base = own_link(name).rsplit("/", 1)[-1]
    beside_a_batch = [suffix for format in FORMATS.values() for suffix in format.beside_batch]
    endings = (MANIFEST, *beside_a_batch, *brat.SETTINGS, ".md", ".ini", "thumbs.db")
    if base in _METADATA or base.lower().endswith(endings):
        return True
    if not _NOTE.fullmatch(base.lower()):
        return False
    if _looks_like_data(base, head() if head else _head(name)):
        return False
    log.info("%s is taken for a note, and passed over. If it holds data, give it by its own name", name)
    return True


def _looks_like_data(base_name: str, head: bytes) -> bool:
    text = head.decode(errors="replace")
    if base_name.startswith("README") and "|" not in text:
        return False
    is_in_legacy_encoding = 3 * text.count("\ufffd") > len(text)
    return head.startswith((PARQUET, b'{"')) or is_in_legacy_encoding or is_unspaced(text) or "\0" in text


def _head(url: str) -> bytes:
    with files.opened(url) as stream:
        return stream.read(archives.HEAD)


def domain_of(url: str) -> str:
    """Gives the name of a file or, for a shard, of the nearest thing above it that has a name of its own."""
    stem = files.stem(url)
    if not _SHARD.search(stem):
        return stem
    names = [_SHARD.sub("", stem), *reversed(own_link(url).split("/")[:-1])]
    return next((name for name in names if name not in _SAYS_NOTHING), stem)
