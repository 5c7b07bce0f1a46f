"""Counts and lists, as they are written in a sentence."""

from collections.abc import Collection

_PLURAL_VERBS = {"is": "are", "was": "were", "has": "have"}


def many(count: int, thing: str, verb: str = "") -> str:
    """Write "1 row is" or "2 rows are", given the singular of the noun and of any verb."""
    if count != 1:
        thing += "s"
        verb = _PLURAL_VERBS.get(verb, verb.removesuffix("s"))
    return f"{count:,} {thing} {verb}".rstrip()


def either(names: Collection[str]) -> str:
    """Join names as in "a, b or c"."""
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last
