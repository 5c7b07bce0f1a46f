"""Tells from a file's first bytes what it is, whatever its name."""

import codecs
import re
import zipfile
from contextlib import suppress
from typing import IO

from rayal.errors import InputError, bad_file

PARQUET = b"PAR1"
ARROW_FILE, ARROW_STREAM = b"ARROW1", b"\xff\xff\xff\xff"
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")

_LFS = re.compile(rb"(?:\xef\xbb\xbf)?version https://(?:git-lfs|hawser)\.github\.com/spec/v\d\s+(?:oid|ext-)")
_ANNEX = re.compile(rb"(?:/annex|[./]*\.git/annex)/objects/\S+\s*\Z")
_OTHER_ARCHIVES = {b"7z\xbc\xaf\x27\x1c": "7-Zip", b"Rar!\x1a\x07": "RAR", b"\x1f\x9d\x90": "Unix compress"}


_SPREADSHEETS = {  # by a part that each has in its zip
    "content.xml": "an OpenDocument file (.ods)",
    "xl/workbook.bin": "a binary Excel workbook (.xlsb)",
    "Index/Document.iwa": "a Numbers spreadsheet",
}
_SAVE_AS = "Open it in a spreadsheet program and save it as xlsx"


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


def format_by_contents(name: str, stream: IO[bytes]) -> str | None:
    """Gives the format that the bytes are certainly in, if there is one, and leaves the stream at its start."""
    head = stream.read(512)
    stream.seek(0)
    parts = _zip_parts(stream) if head.startswith(ZIP[0]) else []
    if "xl/workbook.xml" in parts:
        return "xlsx"
    if head.startswith(PARQUET + b"\x15"):  # the mark, and the start of a page's header
        return "parquet"
    if head.startswith(OLD_OFFICE):
        cause = "this is an old Excel workbook (.xls) or one with a password, which rayal does not read"
        raise bad_file(name, cause, f"{_SAVE_AS}, with no password")
    if kind := next((kind for part, kind in _SPREADSHEETS.items() if part in parts), None):
        raise bad_file(name, f"this is {kind}, which rayal does not read", _SAVE_AS)
    is_markup = head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")  # what some programs export as .xls
    if name.lower().endswith((".xlsb", ".ods", ".fods", ".numbers")) or (name.lower().endswith(".xls") and is_markup):
        raise bad_file(name, "rayal does not read this kind of spreadsheet", _SAVE_AS)
    return None


def _zip_parts(stream: IO[bytes]) -> list[str]:
    names = []
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(stream) as archive:
        names = archive.namelist()
    stream.seek(0)
    return names
