"""Notices that the column which was taken for a file's tokens holds ids, tags or nothing."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from rayal.errors import RowError
from rayal.formats.text.tags import is_tag

_NEARLY_ALL = 0.9
_MOSTLY = 0.75  # punctuation may be its own tag
_MOST_SPACES = 0.6  # a space after every word would make half of the tokens spaces
_MOST_COLUMNS = 20


def misplaced_words(rows: Sequence[Sequence[str]], token_column: int) -> RowError | None:
    """Gives the problem with these rows of a token a line, or None if their tokens may be words."""
    columns = list(zip_longest(*(row[:_MOST_COLUMNS] for row in rows), fillvalue=""))
    if len(columns) <= max(token_column, 1):
        return None
    tokens = columns[token_column]
    if _share(tokens, str.isspace) > _MOST_SPACES:
        cause = "most lines are indented, so the first column holds no words"
        return RowError(cause, "Keep only the words, one a line with no indent, and a blank line after each sentence")
    for place, column in enumerate(columns):
        if place != token_column and _holds_the_words(column, tokens):
            example = tokens[0][:30]
            cause = (
                f"column {token_column + 1} holds ids or tags, such as {example!r}, and column {place + 1} the words"
            )
            return RowError(cause, "Export it as CoNLL-U, or make the words the first column")
    return None


def _holds_the_words(column: Sequence[str], tokens: Sequence[str]) -> bool:
    """Says whether a column holds words, while the column that was taken for the tokens does not.

    Latin words look like tags, so a column of them counts only if the tokens are plainly ids or a few capital tags.
    """
    if _share(column, _is_foreign_word) > 0.5:
        return _share(tokens, _is_foreign_word) <= 1 - _NEARLY_ALL and not _are_features(column)
    are_ids = _share(tokens, _is_id) >= _NEARLY_ALL
    are_tags = _share(tokens, _is_capital_tag) >= _MOSTLY and len(set(tokens)) < len(set(column))
    return (are_ids or are_tags) and _share(column, _is_latin_word) > 0.5


def _are_features(column: Sequence[str]) -> bool:
    """Says whether a column has lists with commas, in which MeCab describes even a Latin word in Japanese."""
    return _share(column, lambda cell: "," in cell[1:]) > 0.5


def _share(cells: Sequence[str], fits: Callable[[str], bool]) -> float:
    return sum(map(fits, cells)) / len(cells)


def _is_foreign_word(cell: str) -> bool:
    return not cell.isascii() and not is_tag(cell)


def _is_latin_word(cell: str) -> bool:
    return cell.isalpha() and not cell.isupper()


def _is_capital_tag(cell: str) -> bool:
    return cell.isupper() and is_tag(cell)


def _is_id(cell: str) -> bool:
    return cell.isascii() and any(map(str.isdigit, cell))
