"""The layouts in which other tools keep their word lists. A file is taken for one only if most of its lines fit."""

import re
from collections import Counter
from collections.abc import Sequence

_CEDICT = re.compile(r"(\S+) (\S+) \[[^\]]*\] /.*")
_EDICT = re.compile(r"(\S+) \[[^\]]*\] /.*")
_SKK = re.compile(r"\S+ /(.+)/")
_FLAGS = re.compile(r"(?<!\\)/.*|\t.*")
_WITH_A_COUNT = re.compile(r"(.+?)\s+\(?\d[\d.,]*\)?(?:\s+[A-Za-z]+)?")
_COUNT_FIRST = re.compile(r"\d[\d.,)]*\s+(.+)")
_WITH_A_TAG = re.compile(r"(.*[^\0-\x7f])(?:\s+|/)[(\[<]?[A-Za-z][\w-]+[)\]>]?|(.*[\u3400-\u9fff])(?:\s+|/)[a-z]")
_PARTED = re.compile(r"[\s/]").search
_HAN = re.compile("[\u3400-\u9fff]")


def without_front_matter(lines: list[str]) -> list[str]:
    """Leaves out the header that Rime's dictionaries have."""
    return lines[lines.index("...") + 1 :] if lines[:1] == ["---"] and "..." in lines else lines


def words_of(lines: Sequence[str]) -> list[str] | None:
    """Gives the words of a CEDICT, EDICT, SKK or Hunspell dictionary, or None for any other list."""
    if entries := _entries(_CEDICT, lines) or _entries(_EDICT, lines):
        return list(dict.fromkeys(word for entry in entries for word in entry.groups()))
    if entries := _entries(_SKK, lines):
        return [spelling.partition(";")[0] for entry in entries for spelling in entry[1].split("/")]
    if _is_hunspell(lines):
        return [_FLAGS.sub("", line).replace("\\/", "/") for line in lines[1:]]
    return None


def _is_hunspell(lines: Sequence[str]) -> bool:
    """Says whether the first line counts the entries, or is a rough count above entries with flags after a slash."""
    if len(lines) < 2 or not lines[0].strip().isdecimal():
        return False
    return int(lines[0]) == len(lines) - 1 or any("/" in line for line in lines)


def without_counts(lines: list[str]) -> list[str]:
    """Takes off the count or the tag that stands beside each word, as in jieba's lists.

    An entry may end in a number or a Latin word too, so one that is alone in that, or is all ASCII, is left whole.
    """
    foreign = [line for line in lines if not line.isascii()]
    if 2 * len(foreign) >= len(lines) and _have_counts_or_latin_tags(foreign):
        return list(map(_bare, lines))
    if _end_in_repeated_tags(foreign):
        return [line.split()[0] for line in lines]
    return lines


def _have_counts_or_latin_tags(lines: Sequence[str]) -> bool:
    marked = sum(_bare(line) != line for line in filter(_PARTED, lines))
    if 3 * marked <= len(lines):
        return False
    return marked > 1 or any(_HAN.search(line) and _WITH_A_COUNT.fullmatch(line) for line in lines)


def _end_in_repeated_tags(lines: Sequence[str]) -> bool:
    """Says whether many lines end with the same field, which is the only sign of a tag in the words' own script."""
    if len(lines) <= 2 or any(len(line.split()) < 2 for line in lines):
        return False
    [(_, repeats)] = Counter(line.split()[-1] for line in lines).most_common(1)
    return 3 * repeats > len(lines) and repeats > 2


def as_cut(row: Sequence[str]) -> str | None:
    """Gives an entry of Kuromoji's user dictionary, whose second cell cuts its first, as pipe text."""
    return "|".join(row[1].split()) if len(row) > 2 and row[0] and "".join(row[1].split()) == row[0] else None


def has_costs(grid: Sequence[Sequence[str]]) -> bool:
    """Says whether the rows start as MeCab's and Sudachi's do, with a word and three numbers."""
    return all(len(row) > 3 and re.fullmatch(r"(?:-?\d*,){3}", ",".join([*row[1:4], ""])) for row in grid[:20])


def _bare(line: str) -> str:
    entry = _WITH_A_COUNT.fullmatch(line) or _COUNT_FIRST.fullmatch(line) or _WITH_A_TAG.fullmatch(line)
    return entry[entry.lastindex or 0] if entry else line


def _entries(pattern: re.Pattern[str], lines: Sequence[str]) -> list[re.Match[str]]:
    """Gives the lines that match, or none unless most of the first lines do."""
    first_lines = lines[:50]
    if 2 * sum(bool(pattern.fullmatch(line.strip())) for line in first_lines) <= len(first_lines):
        return []
    return list(filter(None, (pattern.fullmatch(line.strip()) for line in lines)))
