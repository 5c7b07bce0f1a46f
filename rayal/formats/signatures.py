"""Tells from a file's first bytes what it is, whatever its name."""

import re

from rayal.errors import InputError, bad_file

PARQUET = b"PAR1"
ARROW_FILE, ARROW_STREAM = b"ARROW1", b"\xff\xff\xff\xff"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")

_LFS = re.compile(rb"(?:\xef\xbb\xbf)?version https://(?:git-lfs|hawser)\.github\.com/spec/v\d\s+(?:oid|ext-)")
_ANNEX = re.compile(rb"(?:/annex|[./]*\.git/annex)/objects/\S+\s*\Z")
_OTHER_ARCHIVES = {b"7z\xbc\xaf\x27\x1c": "7-Zip", b"Rar!\x1a\x07": "RAR", b"\x1f\x9d\x90": "Unix compress"}


def placeholder_error(name: str, head: bytes) -> InputError | None:
    """Gives the refusal of a file that only stands for one that was never downloaded."""
    if _LFS.match(head):
        return bad_file(name, "this is a Git LFS pointer, not the file itself", "Fetch the file with `git lfs pull`")
    if _ANNEX.match(head):
        return bad_file(name, "this is a git-annex pointer, not the file itself", "Fetch the file with `git annex get`")
    return None


def check_readable(name: str, head: bytes) -> None:
    """Refuses a placeholder, and an archive of a kind that rayal cannot open."""
    if error := placeholder_error(name, head):
        raise error
    for signature, kind in _OTHER_ARCHIVES.items():
        if head.startswith(signature):
            raise bad_file(name, f"this is a {kind} archive, which rayal cannot open", "Unpack it first")
