"""What annotators are told beside their sentences: how to answer, and the guideline."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

from rayal.errors import RowError, bad_file
from rayal.io.source import Source, check_decoded
from rayal.storage import files

if TYPE_CHECKING:
    import pyarrow as pa

_GUIDELINE = b"guideline"
_MOST_BYTES = 100_000
HOW_TO_ANSWER = (
    "Fill in `segmented`. If `suggestion` is right, type ok. / กรอกช่อง segmented ถ้า suggestion ถูกแล้ว ให้พิมพ์ ok",
    "Otherwise copy it there, with | between the words. / ถ้าไม่ถูก ให้คัดลอกมาแล้วแก้ โดยใส่ | ระหว่างคำ",
    "Change nothing but the pipes, and check those beside a space. / แก้เฉพาะเครื่องหมาย | และตรวจดูข้างช่องว่างด้วย",
    "Type ? at a gap that you are unsure of. / ใส่ ? ตรงจุดที่ไม่แน่ใจ",
    "Type skip if the text cannot be cut. / พิมพ์ skip ถ้าตัดคำไม่ได้",
    "Anything else goes in `comment`. / เรื่องอื่นให้เขียนในช่อง comment",
)
_FOR_STRETCHES = (
    "Cut only the `stretch`, which is part of a longer text. / ตัดคำเฉพาะช่อง stretch ซึ่งเป็นส่วนหนึ่งของข้อความยาว",
    "If it starts or ends inside a word, type ~ at that end. / ถ้าขึ้นต้นหรือจบกลางคำ ให้ใส่ ~ ที่ปลายด้านนั้น",
)


def read_guideline(url: str | None) -> str | None:
    """Gives the text of a guideline's file, or None if none is named."""
    if not url:
        return None
    remedy = "Save it as plain text, in UTF-8"
    with files.opened(url) as stream:
        data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise bad_file(url, f"a guideline may have at most {_MOST_BYTES:,} bytes", f"Shorten it. {remedy}")
    try:
        text = check_decoded(Source(url, io.BytesIO(data)).text())
    except RowError as problem:
        raise bad_file(url, problem.cause, remedy) from None
    if "\0" in text or text.startswith(("%PDF", "{\\rtf")):
        raise bad_file(url, "this is not plain text", remedy)
    return "\n".join(text.splitlines()).strip() or None


def with_guideline(table: pa.Table, guideline: str | None) -> pa.Table:
    """Gives the batch with the guideline in its metadata, where any format's writer can find it."""
    return table.replace_schema_metadata({_GUIDELINE: guideline.encode()}) if guideline else table


def briefing_lines(table: pa.Table) -> list[str]:
    """Gives the instructions for a sheet, and then its guideline, a line at a time."""
    guideline = (table.schema.metadata or {}).get(_GUIDELINE, b"").decode()
    lines: list[str] = list(HOW_TO_ANSWER)
    if "stretch" in table.column_names:
        lines += _FOR_STRETCHES
    return [*lines, "", "The guideline / แนวทางการตัดคำ", *guideline.splitlines()] if guideline else lines
