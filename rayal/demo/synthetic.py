"""A made-up Thai corpus in two domains. It needs no download, and its figures say nothing about real text."""

import random

from rayal.demo.corpus import Corpus
from rayal.demo.lexicon import ONSETS, PATTERNS, RHYMES, WORDS
from rayal.text.sentence import Sentence

_CREDIT = "This corpus is synthetic: generated from a small Thai lexicon and sentence patterns."
_LISTS = {slot: words.split() for slot, words in WORDS.items()}
_WEIGHTS = {slot: [rank**-1.5 for rank in range(1, len(words) + 1)] for slot, words in _LISTS.items()}


def corpus(seed: int = 0, pool_size: int = 20_000) -> Corpus:
    drawn = sentences(pool_size + 1100, seed)
    labelled = [sentence for _, sentence in drawn[:1100]]
    return Corpus(_CREDIT, labelled[:300], labelled[300:600], labelled[600:], drawn[1100:])


def sentences(count: int, seed: int) -> list[tuple[str, Sentence]]:
    """Makes distinct sentences, each with its domain."""
    dice = random.Random(seed)
    made: dict[str, tuple[str, Sentence]] = {}
    while len(made) < count:
        domain = "news" if dice.random() < 0.6 else "chat"
        clauses = dice.choices(PATTERNS[domain], k=dice.choice((1, 1, 2, 2, 3)))
        sentence = Sentence.from_tokens(_word(part, dice) for part in " _ ".join(clauses).split())
        made.setdefault(sentence.text, (domain, sentence))
    return list(made.values())


def _word(part: str, dice: random.Random) -> str:
    slot = part.strip("{}")
    if slot == part:
        return " " if part == "_" else part
    if slot == "number":
        return str(dice.randint(2, 28))
    if slot == "name":
        syllables = dice.choices(RHYMES.split(), k=dice.randint(2, 3))
        return "".join(rhyme.replace("-", dice.choice(ONSETS.split())) for rhyme in syllables)
    return dice.choices(_LISTS[slot], _WEIGHTS[slot])[0]
