"""Counts, as they are written in a sentence."""

_PLURAL_VERBS = {"is": "are", "was": "were", "has": "have"}


def many(count: int, thing: str, verb: str = "") -> str:
    """Write "1 row is" or "2 rows are", given the singular of the noun and of any verb."""
    words = (thing, verb) if count == 1 else (f"{thing}s", _PLURAL_VERBS.get(verb, verb.removesuffix("s")))
    return f"{count:,} {' '.join(filter(None, words))}"
