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
    if found := _if_most(_CEDICT, lines) or _if_most(_EDICT, lines):
        return list(dict.fromkeys(word for one in found for word in one.groups()))
    if found := _if_most(_SKK, lines):
        return [spelling.partition(";")[0] for one in found for spelling in one[1].split("/")]
    is_counted = len(lines) > 1 and lines[0].strip().isdecimal()
    if is_counted and (int(lines[0]) == len(lines) - 1 or any("/" in line for line in lines)):
        return [_FLAGS.sub("", line).replace("\\/", "/") for line in lines[1:]]
    return None


def without_counts(lines: list[str]) -> list[str]:
    """Takes off the count or the tag that stands beside each word, as in jieba's lists.

    An entry may end in a number or a Latin word too, so one that is alone in that, or is all ASCII, is left whole.
    """
    foreign = [line for line in lines if not line.isascii()]
    fitting = sum(_bare(line) != line for line in filter(_PARTED, foreign))
    is_usual = 2 * len(foreign) >= len(lines) and 3 * fitting > len(foreign)
    if is_usual and (fitting > 1 or any(_HAN.search(line) and _WITH_A_COUNT.fullmatch(line) for line in foreign)):
        return list(map(_bare, lines))
    if len(foreign) > 2 and all(len(line.split()) > 1 for line in foreign):  # tags in the words' own script repeat
        [(_, most)] = Counter(line.split()[-1] for line in foreign).most_common(1)
        if 3 * most > len(foreign) and most > 2:
            return [line.split()[0] for line in lines]
    return lines


def as_cut(row: Sequence[str]) -> str | None:
    """Gives an entry of Kuromoji's user dictionary, whose second cell cuts its first, as pipe text."""
    return "|".join(row[1].split()) if len(row) > 2 and row[0] and "".join(row[1].split()) == row[0] else None


def has_costs(grid: Sequence[Sequence[str]]) -> bool:
    """Says whether the rows start as MeCab's and Sudachi's do, with a word and three numbers."""
    return all(len(row) > 3 and re.fullmatch(r"(?:-?\d*,){3}", ",".join([*row[1:4], ""])) for row in grid[:20])


def _bare(line: str) -> str:
    found = _WITH_A_COUNT.fullmatch(line) or _COUNT_FIRST.fullmatch(line) or _WITH_A_TAG.fullmatch(line)
    return found[found.lastindex or 0] if found else line


def _if_most(pattern: re.Pattern[str], lines: Sequence[str]) -> list[re.Match[str]] | None:
    is_fit = 2 * sum(bool(pattern.fullmatch(line.strip())) for line in lines[:50]) > len(lines[:50])
    return list(filter(None, (pattern.fullmatch(line.strip()) for line in lines))) if is_fit else None
