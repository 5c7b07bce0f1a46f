"""Reads a row's `tokens`: a list of words, of characters with tags beside them, or of objects as Prodigy writes."""

import ast
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from rayal.errors import RowError
from rayal.formats.text.raw_text import are_words
from rayal.formats.text.tags import is_character_tag, words_from_tags

TAG_COLUMNS = ("tags", "labels", "tag", "label")
"""These may hold the tags of syllables too. The tags of single characters may be in any column."""


_LIST = re.compile(r"\[(.*)\]|c?\((.*)\)|(?:np\.)?array\(\[(.*)\](?:,\s*(?:shape|dtype)=[^\[\]]*)?\)", re.DOTALL)
_ITEM = re.compile(
    r"""\s*(np\.\w+\()?(u?'(?:[^'\\\n]|\\.)*+'|u?"(?:[^"\\\n]|\\.)*+"|-?\d{1,9}|\.\.\.)(?(1)\))(?:\s*,\s*|\s+|$)"""
)


def words_in(row: Mapping[str, Any]) -> list[str] | None:
    """Gives the words of a row, or None if it has no `tokens`."""
    if (value := row.get("tokens")) is None or value != value or (isinstance(value, str) and not value.strip()):
        return None
    if (tokens := list_in(value)) is None and isinstance(value, str) and not re.search(r"[|\[\]]|\S,\S", value):
        spaced = [" " if word == "<sp>" else word for word in value.split()]
        tokens = spaced if are_words(spaced, strictly=True) else None
    if tokens and all(isinstance(token, dict) for token in tokens):
        return _from_objects(tokens, row.get("text"))
    if tokens is None or not all(isinstance(token, str) for token in tokens):
        raise RowError("`tokens` is not a list of strings", 'Write it as ["a", "b"], or put pipe text in `segmented`')
    return _from_tags(tokens, row) or tokens or None


def are_characters(tokens: Sequence[str]) -> bool:
    return all(len(token) == 1 for token in tokens)


def unread_classes(row: Mapping[str, Any], words: Sequence[str]) -> str | None:
    """Names the column of numbers that may be what joins these single characters into words."""
    if len(words) < 2 or not are_characters(words):
        return None
    lists = ((name, _tags_in(row[name])) for name in row if _may_hold_tags(name))
    return next((name for name, tags in lists if len(tags) == len(words) and all(map(_is_number, tags))), None)


def _from_tags(tokens: list[str], row: Mapping[str, Any]) -> list[str] | None:
    single = are_characters(tokens)
    names = [name for name in TAG_COLUMNS if name in row] + [name for name in row if single and _may_hold_tags(name)]
    for name in names:
        tags = _tags_in(row[name])
        if len(tags) == len(tokens):  # a space is often tagged as outside any word
            tags = ["S" if tag == "O" and token.isspace() else tag for token, tag in zip(tokens, tags, strict=True)]
        if words := words_from_tags(tokens, tags):
            return words
        if single and name in TAG_COLUMNS and len(tags) > 1 and all(map(is_character_tag, tags)):
            remedy = "Give each character one tag, and start each word with B or S"
            raise RowError(f"the tags in `{name}` do not fit the characters in `tokens`", remedy)
    return None


def _may_hold_tags(name: str) -> bool:
    parts = name.split("_")
    is_tags = any(part in (*TAG_COLUMNS, "bmes", "bies", "bi", "seg", "cws", "target", "y") for part in parts)
    return is_tags and not {"ner", "pool"} & {*parts}


def _tags_in(value: object) -> list[Any]:
    """Tags are also written as one string, with spaces between them or with nothing."""
    if (tags := list_in(value)) is not None or not isinstance(value, str):
        return tags or []
    return value.split() if " " in value else list(value)


def _is_number(tag: object) -> bool:
    return isinstance(tag, int | float) or (isinstance(tag, str) and tag.isdigit())


def _from_objects(tokens: Sequence[Mapping[str, Any]], text: object) -> list[str]:
    """A space follows a token whose `ws` is true. Where there is no `ws`, the offsets show the spaces."""
    words = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        word, start, end = token.get("text"), token.get("start"), token.get("end")
        if word is None and isinstance(text, str) and type(start) is int and type(end) is int:
            word = text[start:end]
        if not isinstance(word, str):
            raise RowError("an object in `tokens` has no `text`", "Give each one, or make `tokens` a list of strings")
        next_start = following.get("start") if following else None
        is_apart = type(end) is int and type(next_start) is int and next_start > end
        words += [word, " "] if following and (is_apart if token.get("ws") is None else token["ws"]) else [word]
    return words


def list_in(value: object) -> list[Any] | None:
    """Gives the list that a value is or spells, or None if it is neither.

    numpy puts no commas between items, so Python's own parser would silently join all the words into one.
    """
    if not isinstance(value, str):
        return value if isinstance(value, list) else None
    if not (whole := _LIST.fullmatch(value.strip())):
        return None
    with suppress(ValueError, RecursionError):
        return list(json.loads(value, strict=False))
    inner, at, items = whole[whole.lastindex or 0].strip(), 0, []
    while found := _ITEM.match(inner, at):
        items.append(found[2])
        at = found.end()
    if at < len(inner) or not items:
        return None
    if "..." in items and len(items) > 1:
        raise RowError("a list was cut short with `...` when it was saved", "Save the table as JSONL or Parquet")
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):  # of escapes that Python lacks
        return [item[1:-1] if item[0] in "'\"" and "\\" not in item else ast.literal_eval(item) for item in items]
    return None
