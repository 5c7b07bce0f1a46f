"""Finds the words inside each token, so that a search for one of them finds a compound that holds it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from .network import codes_of
from .respelling import Speller, is_unsettled
from .spelling import may_change, normalised
from .weights import EDGE, LONGEST, MULTIPLIER
from .words import FACTORS, SEALING_ROUNDS

Span = tuple[int, int]

LONGEST_TOKEN = 64
"""A longer token is an address or the like, and has no parts."""
SURE_PIECE, LEAST_LOGIT = 4, -4.0
"""Beside letters that are no known word, a word counts only if it is this long, or if its gaps' logits reach this."""
LEAST_REST = 3
"""Such letters are a part themselves if there are this many."""

_FACTORS, _MASK = FACTORS.tolist(), (1 << 64) - 1
_MULTIPLIER = int(MULTIPLIER)
_REMEMBERED = 1 << 16


class PartFinder:
    """Finds parts among the words that have these hashes. Tokens recur, so it remembers what it found in each."""

    def __init__(self, words: set[int], speller: Speller | None = None) -> None:
        self._words = words
        self._speller = speller
        self._found: dict[tuple[str, Sequence[str], bytes], list[Span]] = {}

    def parts(self, text: str, spans: Sequence[Span], logits: NDArray[np.float32]) -> list[Span]:
        """Return each token, followed by the words inside it."""
        seen = self._as_seen(text)
        levels = np.add(logits > -np.inf, logits >= LEAST_LOGIT, dtype=np.uint8).tobytes()
        found = []
        for start, end in spans:
            found.append((start, end))
            if 2 < end - start <= LONGEST_TOKEN:
                key = text[start:end], seen[start:end], levels[start : end - 1]
                if (inside := self._found.get(key)) is None:
                    token = _Token(*key[:2], logits[start : end - 1].tolist(), self._words)
                    inside = token.parts()
                    if len(self._found) >= _REMEMBERED:
                        self._found.clear()
                    if not token.had_tie:  # only a tie needs more of the logits than their levels
                        self._found[key] = inside
                for first, last in inside:
                    found.append((start + first, start + last))
        return found

    def _as_seen(self, text: str) -> Sequence[str]:
        """Return what the model sees in place of each code point, which may be nothing or several."""
        speller = self._speller
        is_respelt = speller is not None and is_unsettled(speller.traits.take(codes_of(text)))
        if not is_respelt and not may_change(text):
            return text
        stream = np.array([EDGE, *map(ord, text), EDGE, EDGE], np.uint32)
        places = np.arange(len(stream))
        if speller is not None and is_respelt:
            stream, places = speller.respelt(stream)
        codes, kept, _ = normalised(stream)
        seen = [""] * len(text)
        for code, place in zip(codes[1:-2].tolist(), places[kept][1:-2].tolist(), strict=True):
            seen[place - 1] += chr(code)
        return tuple(seen)


@lru_cache(_REMEMBERED)
def _hash_of(summed: int) -> int:
    """This is `words.sealed` for Python's integers."""
    mixed = summed
    for _ in range(SEALING_ROUNDS):
        mixed = (mixed ^ mixed >> 32) * _MULTIPLIER & _MASK
    return mixed + summed & _MASK


class _Token:
    """One token, with the known words that lie between places where a break may fall. Spans count from its start."""

    def __init__(self, text: str, seen: Sequence[str], logits: list[float], words: set[int]) -> None:
        self.text, self.logits, self.had_tie = text, [0.0, *logits, 0.0], False
        self.starts: dict[int, list[int]] = {at: [] for at, logit in enumerate(self.logits) if logit > -np.inf}
        for start in self.starts:
            summed = length = 0
            for at in range(start, len(seen) - (not start)):
                letters = seen[at]
                if length + len(letters) > LONGEST:
                    break
                for letter in letters:
                    summed += (ord(letter) + 1) * _FACTORS[length]
                    length += 1
                if letters and length > 1 and at + 1 in self.starts and _hash_of(summed & _MASK) in words:
                    self.starts[at + 1].append(start)

    def parts(self) -> list[Span]:
        """Cover it with shorter words, and then each of those. Any known word between two of the cuts counts too."""
        known = {(start, end) for end, starts in self.starts.items() for start in starts}
        pieces, waiting = set[Span](), [(0, len(self.text))]
        while waiting:
            cover = self._cover(*waiting.pop())
            pieces.update(cover)
            waiting += (piece for piece in cover if piece in known)
        cuts = sorted({at for piece in pieces for at in piece} | {0, len(self.text)})
        return sorted(pieces | known.intersection(combinations(cuts, 2)), key=lambda span: (span[0], -span[1]))

    def _best_way(self, first: int, last: int) -> tuple[int, list[Span]]:
        """Leave the fewest code points outside words, then take the fewest pieces, and then the likeliest breaks."""
        best: dict[int, tuple[int, int, float, int, list[Span], bool]] = {first: (0, 0, 0, 0, [], False)}
        for before, end in pairwise(at for at in self.starts if first <= at <= last):
            doubt = 0 if end == last else -(self.logits[end] // 1)
            outside, count, doubts, _, words, had_tie = best[before]
            outside += 0 if self.text[before] == " " else end - before
            ways = [(outside, count + 1, doubts + doubt, end, words, had_tie)]
            for start in self.starts[end]:
                if start >= first and end - start < last - first:
                    outside, count, doubts, _, words, had_tie = best[start]
                    ways.append((outside, count + 1, doubts + doubt, start, [*words, (start, end)], had_tie))
            ways.sort()
            best[end] = (*ways[0][:5], True) if ways[1:] and ways[0][:2] == ways[1][:2] else ways[0]
        outside, *_, words, had_tie = best[last]
        self.had_tie |= had_tie
        return outside, words

    def _cover(self, first: int, last: int) -> list[Span]:
        outside, words = self._best_way(first, last)
        if not outside:
            return words
        text = self.text

        def is_clear(at: int) -> bool:
            return at in (first, last) or self.logits[at] >= LEAST_LOGIT or " " in text[at - 1 : at + 1]

        words = [(start, end) for start, end in words if end - start >= SURE_PIECE or is_clear(start) & is_clear(end)]
        edges = [first, *(at for word in words for at in word), last]
        rests = zip(edges[::2], edges[1::2], strict=True)
        trimmed = ((start + (text[start : start + 1] == " "), end - (text[end - 1] == " ")) for start, end in rests)
        return words + [(start, end) for start, end in trimmed if LEAST_REST <= end - start < last - first]
