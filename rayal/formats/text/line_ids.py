"""Leaves out the id that some corpora put before each sentence, as in `SNT.12.3`, then a tab, then the words."""

import re
from collections.abc import Iterable, Iterator

from rayal.io.source import with_head

_ID = re.compile(r"(?=[^\t]*\d)[\w.:#-]{1,64}\t(?=[^\t]*$)", re.ASCII)


def without_ids(lines: Iterable[str]) -> Iterator[str]:
    """Gives every line. If nearly all start with an id and have no other tab, it is taken off."""
    head, lines = with_head(iter(lines))
    full = [line for line in head if line.strip()]
    if 10 * sum(_ID.match(line) is not None for line in full) <= 9 * len(full):
        return lines
    return (line[line_id.end() :] if (line_id := _ID.match(line)) else line for line in lines)
