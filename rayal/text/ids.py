"""A sentence's id is "s" followed by the MurmurHash3 (x64, 128 bits, seed 0) of its raw UTF-8.

The letter stops a spreadsheet from reading an id as a number.
"""

import mmh3


def sentence_id(text: str) -> str:
    high, low = mmh3.hash64(text.encode(), signed=False)
    return f"s{high:016x}{low:016x}"
