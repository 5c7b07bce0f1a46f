"""Reads what people type in place of a label: that the suggestion is right, or that they pass over the sentence."""

import re
import unicodedata
from typing import Literal, NamedTuple

_POLITE = r"(?:\s*(?:นะ)?(?:ครับ|คับ|ค่ะ|คะ|จ้า|จ้ะ))?"
# Nothing may follow an `ok`, since "ok?" and "ok, but the last word is two" confirm nothing.
_OK = re.compile(rf"(?:o\.?k(?:ay)?|โอเค|โอเก|ตกลง|ถูกต้อง|ถูกแล้ว|[✓✔✅]\ufe0f?){_POLITE}[\s.,;!。！]*", re.IGNORECASE)
_SKIP = re.compile(
    rf"(?:skip(?:ped)?|ข้าม(?:ไป)?){_POLITE}(?:[\s.,;:!。！：–—-]+|(?=\()|$)([^|]*)", re.IGNORECASE | re.DOTALL
)
_FULL_WIDTH = re.compile("[Ａ-Ｚａ-ｚ．]")


class Mark(NamedTuple):
    """An `ok` or a `skip`, with any reason that was given for it."""

    kind: Literal["ok", "skip"]
    comment: str | None = None


def mark_in(typed: str) -> Mark | None:
    """Gives the mark that these words spell. The caller must rule out that they are the sentence itself."""
    typed = _FULL_WIDTH.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), typed)
    typed = typed.replace("\u200b", "").strip()
    if _OK.fullmatch(typed):
        return Mark("ok")
    return Mark("skip", skip[1] or None) if (skip := _SKIP.fullmatch(typed)) else None


def joined(*comments: str | None) -> str | None:
    """Makes one comment of several."""
    return "; ".join(dict.fromkeys(comment.strip() for comment in comments if comment and comment.strip())) or None
