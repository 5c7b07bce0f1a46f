"""Finds the words inside each token, so that a search for one of them finds a compound that holds it."""

from collections.abc import Container, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from .spelling import may_change, normalised
from .weights import EDGE, LONGEST
from .words import FACTORS

Span = tuple[int, int]

LONGEST_TOKEN = 64
"""A longer token is an address or the like, and has no parts."""
SURE_PIECE, LEAST_LOGIT = 4, -4.0
"""Beside letters that are no known word, a word counts only if it is this long, or if its gaps' logits reach this."""
LEAST_REST = 3
"""Such letters are a part themselves if there are this many."""

_FACTORS, _MASK = FACTORS.tolist(), (1 << 64) - 1


def parts_of(text: str, spans: Sequence[Span], logits: NDArray[np.float32], words: Container[int]) -> list[Span]:
    """Return each token, followed by the words inside it. `words` holds the hashes of those that are known."""
    codes, scores = list(map(ord, text)), logits.tolist()
    if may_change(text):
        seen, kept, _ = normalised(np.array([EDGE, *codes, EDGE, EDGE], np.uint32))
        codes = np.where(kept, seen[np.cumsum(kept) - 1], np.int64(-1))[1:-2].tolist()
    found = []
    for start, end in spans:
        found.append((start, end))
        if 2 < end - start <= LONGEST_TOKEN:
            places = [start, *(at for at in range(start + 1, end) if scores[at - 1] > -np.inf), end]
            found += _inside(places, _known(codes, places, words), scores, text)
    return found


def _known(codes: list[int], places: list[int], words: Container[int]) -> set[Span]:
    """Return the known words that start and end at such places."""
    known, ends = set(), set(places)
    for start in places[:-1]:
        hashed = length = 0
        for at in range(start, places[-1]):
            if codes[at] >= 0 and length < LONGEST:
                hashed, length = (hashed + (codes[at] + 1) * _FACTORS[length]) & _MASK, length + 1
                if at + 1 in ends and hashed in words:
                    known.add((start, at + 1))
    return known


def _inside(places: list[int], known: set[Span], scores: list[float], text: str) -> list[Span]:
    """Cover a token with shorter words, and then each of those. Any known word between two of the cuts counts too."""
    whole, pieces = (places[0], places[-1]), set[Span]()
    waiting = [whole]
    while waiting:
        start, end = waiting.pop()
        cover = _cover([at for at in places if start <= at <= end], known, scores, text)
        pieces.update(cover)
        waiting += (piece for piece in cover if piece in known)
    cuts = sorted({at for piece in pieces for at in piece} | {*whole})
    between = known.intersection(combinations(cuts, 2)) - {whole}
    return sorted(pieces | between, key=lambda span: (span[0], -span[1]))


def _cover(places: list[int], known: set[Span], scores: list[float], text: str) -> list[Span]:
    """Leave the fewest code points outside words, then take the fewest pieces, and then the likeliest breaks."""
    first, last = places[0], places[-1]
    best: dict[int, tuple[tuple[int, int, int], list[Span]]] = {first: ((0, 0, 0), [])}
    for index, end in enumerate(places[1:], 1):
        doubt = 0 if end == last else -int(scores[end - 1] // 1)
        options = []
        for start in places[:index]:
            is_word = (start, end) in known and end - start < last - first
            (outside, count, doubts), words = best[start]
            if is_word or start == places[index - 1]:
                outside += 0 if is_word or text[start] == " " else end - start
                options.append(((outside, count + 1, doubts + doubt), [*words, (start, end)] if is_word else words))
        best[end] = min(options, key=lambda option: option[0])
    (outside, _, _), words = best[last]
    if not outside:
        return words

    def is_clear(at: int) -> bool:
        return at in (first, last) or scores[at - 1] >= LEAST_LOGIT or " " in text[at - 1 : at + 1]

    words = [(start, end) for start, end in words if end - start >= SURE_PIECE or (is_clear(start) and is_clear(end))]
    edges = [first, *(at for word in words for at in word), last]
    rests = zip(edges[::2], edges[1::2], strict=True)
    trimmed = ((start + (text[start : start + 1] == " "), end - (text[end - 1] == " ")) for start, end in rests)
    return words + [(start, end) for start, end in trimmed if LEAST_REST <= end - start < last - first]
