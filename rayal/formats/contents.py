"""Tells a workbook or a Parquet file by its bytes, whatever its name, and names the spreadsheets that are not read."""

import codecs
import zipfile
from contextlib import suppress
from typing import IO

from rayal.errors import bad_file

_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_SPREADSHEETS = {  # by a part that each has in its zip
    "content.xml": "an OpenDocument file (.ods)",
    "xl/workbook.bin": "a binary Excel workbook (.xlsb)",
    "Index/Document.iwa": "a Numbers spreadsheet",
}
_SAVE_AS = "Open it in a spreadsheet program and save it as xlsx"


def format_by_contents(name: str, stream: IO[bytes]) -> str | None:
    """Gives the format that the bytes are certainly in, if there is one, and leaves the stream at its start."""
    head = stream.read(512)
    stream.seek(0)
    parts = _parts(stream) if head.startswith(b"PK\x03\x04") else []
    if "xl/workbook.xml" in parts:
        return "xlsx"
    if head.startswith(b"PAR1\x15"):  # the mark, and the start of a page's header
        return "parquet"
    if head.startswith(_OLD_OFFICE):
        cause = "this is an old Excel workbook (.xls) or one with a password, which rayal does not read"
        raise bad_file(name, cause, f"{_SAVE_AS}, with no password")
    if kind := next((kind for part, kind in _SPREADSHEETS.items() if part in parts), None):
        raise bad_file(name, f"this is {kind}, which rayal does not read", _SAVE_AS)
    is_markup = head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")  # what some programs export as .xls
    if name.lower().endswith((".xlsb", ".ods", ".fods", ".numbers")) or (name.lower().endswith(".xls") and is_markup):
        raise bad_file(name, "rayal does not read this kind of spreadsheet", _SAVE_AS)
    return None


def _parts(stream: IO[bytes]) -> list[str]:
    names = []
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(stream) as archive:
        names = archive.namelist()
    stream.seek(0)
    return names
