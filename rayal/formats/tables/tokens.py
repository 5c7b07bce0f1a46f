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


def is_missing(value: object) -> bool:
    """Says whether a cell is null, or is the NaN with which a data frame saves an empty cell."""
    return value is None or value != value


def words_in(row: Mapping[str, Any]) -> list[str] | None:
    """Gives the words of a row, or None if it has no `tokens`."""
    value = row.get("tokens")
    if is_missing(value) or (isinstance(value, str) and not value.strip()):
        return None
    tokens = list_in(value)
    if tokens is None and isinstance(value, str):
        tokens = _words_between_spaces(value)
    if tokens and all(isinstance(token, dict) for token in tokens):
        return _from_objects(tokens, row.get("text"))
    if tokens is None or not all(isinstance(token, str) for token in tokens):
        raise RowError("`tokens` is not a list of strings", 'Write it as ["a", "b"], or put pipe text in `segmented`')
    return _from_tags(tokens, row) or tokens or None


def _words_between_spaces(value: str) -> list[str] | None:
    has_other_separator = re.search(r"[|\[\]]|\S,\S", value)
    if has_other_separator:
        return None
    words = [" " if word == "<sp>" else word for word in value.split()]
    return words if are_words(words, strictly=True) else None


def are_characters(tokens: Sequence[str]) -> bool:
    return all(len(token) == 1 for token in tokens)


def unread_classes(row: Mapping[str, Any], words: Sequence[str]) -> str | None:
    """Names the column of numbers that may be what joins these single characters into words."""
    if len(words) < 2 or not are_characters(words):
        return None
    lists = ((name, _tags_in(row[name])) for name in row if _may_hold_tags(name))
    return next((name for name, tags in lists if len(tags) == len(words) and all(map(_is_number, tags))), None)


def _from_tags(tokens: list[str], row: Mapping[str, Any]) -> list[str] | None:
    """Gives the words that a column of BMES or BI tags makes of the tokens, or None if the row has no such column."""
    are_single = are_characters(tokens)
    tag_columns = [name for name in TAG_COLUMNS if name in row]
    if are_single:
        tag_columns += filter(_may_hold_tags, row)
    for name in tag_columns:
        tags = _tags_in(row[name])
        if len(tags) == len(tokens):  # a space is often tagged as outside any word
            tags = ["S" if tag == "O" and token.isspace() else tag for token, tag in zip(tokens, tags, strict=True)]
        if words := words_from_tags(tokens, tags):
            return words
        is_meant_for_words = name in TAG_COLUMNS and len(tags) > 1 and all(map(is_character_tag, tags))
        if are_single and is_meant_for_words:
            remedy = "Give each character one tag, and start each word with B or S"
            raise RowError(f"the tags in `{name}` do not fit the characters in `tokens`", remedy)
    return None


def _may_hold_tags(name: str) -> bool:
    parts = name.split("_")
    is_tags = any(part in (*TAG_COLUMNS, "bmes", "bies", "bi", "seg", "cws", "target", "y") for part in parts)
    return is_tags and not {"ner", "pool"} & {*parts}


def _tags_in(value: object) -> list[Any]:
    """Gives a cell's tags, which are a list, or one string with spaces or nothing between them."""
    tags = list_in(value)
    if tags is None and isinstance(value, str):
        return value.split() if " " in value else list(value)
    return tags or []


def _is_number(tag: object) -> bool:
    return isinstance(tag, int | float) or (isinstance(tag, str) and tag.isdigit())


def _from_objects(tokens: Sequence[Mapping[str, Any]], text: object) -> list[str]:
    """Gives the words of tokens that are objects, as Prodigy writes them, with the spaces between them."""
    words = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        words.append(_word_of(token, text))
        if following and _has_space_between(token, following):
            words.append(" ")
    return words


def _word_of(token: Mapping[str, Any], text: object) -> str:
    word = token.get("text")
    has_offsets = type(token.get("start")) is int and type(token.get("end")) is int
    if word is None and has_offsets and isinstance(text, str):
        word = text[token["start"] : token["end"]]
    if not isinstance(word, str):
        raise RowError("an object in `tokens` has no `text`", "Give each one, or make `tokens` a list of strings")
    return word


def _has_space_between(token: Mapping[str, Any], following: Mapping[str, Any]) -> bool:
    """Goes by the token's `ws` flag or, where it has none, by the offsets."""
    if token.get("ws") is not None:
        return bool(token["ws"])
    end = token.get("end")
    next_start = following.get("start")
    return type(end) is int and type(next_start) is int and next_start > end


def list_in(value: object) -> list[Any] | None:
    """Gives the list that a value is or spells, or None if it is neither.

    numpy puts no commas between items, so Python's own parser would silently join all the words into one.
    """
    if not isinstance(value, str):
        return value if isinstance(value, list) else None
    brackets = _LIST.fullmatch(value.strip())
    if not brackets:
        return None
    with suppress(ValueError, RecursionError):
        return list(json.loads(value, strict=False))
    return _printed_items(brackets[brackets.lastindex or 0].strip())


def _printed_items(inner: str) -> list[Any] | None:
    """Gives the items between the brackets of a list as Python, numpy or R prints it."""
    items = []
    at = 0
    while match := _ITEM.match(inner, at):
        items.append(match[2])
        at = match.end()
    if at < len(inner) or not items:
        return None
    if "..." in items and len(items) > 1:
        raise RowError("a list was cut short with `...` when it was saved", "Save the table as JSONL or Parquet")
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):  # of escapes that Python lacks
        return [item[1:-1] if item[0] in "'\"" and "\\" not in item else ast.literal_eval(item) for item in items]
    return None
