"""Counts, as they are written in a sentence."""


def many(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
