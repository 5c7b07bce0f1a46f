"""How a token is written in pipe text, so that it reads back as it is."""

import re
from collections.abc import Iterable

TAG_START = r"</?(?:NE|AB|POEM|ne|ab|poem|compound|msp|sp)\b"
"""These tags are BEST's and VISTEC's. `<3` and `<b>` are text."""
INNER_WIDE_PIPE = re.compile(r"(?<=[^|｜\\])｜(?=[^|｜])")
NOT_IN_A_LINE = "\0\t\n\r\x0e\ufeff"

_NOT_IN_A_LINE = re.compile(f"[{NOT_IN_A_LINE}]")


def piped(tokens: Iterable[str]) -> str:
    return with_tags_escaped("|".join(token.replace("\\", "\\\\").replace("|", "\\|") for token in tokens))


def with_tags_escaped(text: str) -> str:
    """Make literal whatever would be read as one of a corpus's tags."""
    return re.sub(TAG_START, r"\\\g<0>", text) if "<" in text else text


def with_wide_pipes_escaped(line: str) -> str:
    """Make literal whatever would be read as a break that a Chinese or Japanese keyboard typed."""
    return line.replace("｜", "\\｜") if "｜" in line and INNER_WIDE_PIPE.search(line) else line


def as_line(tokens: Iterable[str]) -> str:
    """Return pipe text that holds nothing which would end or hide a line of a file."""
    return with_wide_pipes_escaped(_NOT_IN_A_LINE.sub(lambda sign: f"\\u{ord(sign[0]):04x}", piped(tokens)))
