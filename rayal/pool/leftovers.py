"""Looks at a source's first texts for what annotators should not be paid to read: labels, and markup."""

import logging
import re

import pyarrow as pa

from rayal.formats.text.layouts import DESCRIPTIONS, layout_of

log = logging.getLogger(__name__)

_JUDGED, _BYTES = 200, 2000
_MARKUP = re.compile(r"\s*(?:<[/?!]?[A-Za-z][^<>]*>|__label__|\{\\rtf|\\(?:par|u\d)|[\d:.,]+ --> \d)")


def warn_of_leftovers(name: str, column: pa.ChunkedArray, may_be_labels: bool) -> None:
    """`column` holds the texts as bytes. They are kept as they are, since any text may be meant."""
    texts = [text[:_BYTES].decode(errors="ignore") for text in column[:_JUDGED].to_pylist() if text]
    if 4 * len(marked := list(filter(_MARKUP.match, texts))) > len(texts):
        message = (
            "%s: many texts start with markup, which is kept as text: %r. If that is not meant, build from plain text."
        )
        log.warning(message, name, marked[0][:40])
    elif may_be_labels and (layout := layout_of(texts)) and layout.is_sure and layout.format in ("pipe", "tagged"):
        message = (
            "%s: the texts look labelled (%s), and their marks are kept as text. If they are, build from raw text."
        )
        log.warning(message, name, DESCRIPTIONS[layout.format])
