"""Which format a file's name stands for, and which formats a job may write."""

from collections.abc import Collection

from rayal.errors import InputError
from rayal.formats import FORMATS
from rayal.io.compression import inner_name

MANIFEST = ".manifest.json"
"""Added to a batch's name, this names the file that says how the batch was made."""


def batch_formats() -> tuple[str, ...]:
    """Lists the formats that can hold a batch."""
    return tuple(name for name in FORMATS if holds_batch(name))


def label_formats() -> tuple[str, ...]:
    """Lists the formats that labels can be written in."""
    return tuple(name for name, format in FORMATS.items() if format.write_labels)


def holds_batch(name: str) -> bool:
    """Says whether `name` is one of `batch_formats`, and loads no other format to find out."""
    return name in FORMATS and FORMATS[name].write_batch is not None


def format_of(name: str) -> str | None:
    """Gives the format with the longest extension that ends the name, once any archive's suffix is taken off."""
    name = inner_name(name).lower().removesuffix(".zip")
    format_by_ending = {ending: kind for kind, format in FORMATS.items() for ending in format.extensions}
    endings = [ending for ending in format_by_ending if name.endswith(ending)]
    return format_by_ending[max(endings, key=len)] if endings else None


def output_format(name: str, stated: str | None, allowed: Collection[str], flag: str) -> str:
    """Gives the format to write: the one `stated` with `flag`, or else the one that the file's name stands for."""
    kind = stated or format_of(name)
    if kind is None or kind not in allowed:
        if stated:
            raise InputError(f"{flag} cannot be {stated!r}: it should be one of {', '.join(allowed)}.")
        endings = ", ".join(ending for kind in allowed for ending in FORMATS[kind].extensions[:1])
        raise InputError(f"{name}: the name does not say what to write. End it with one of {endings}, or pass {flag}.")
    return kind
