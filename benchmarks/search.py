"""What parts give a search, on labels that keep names whole.

BEST's commonest pairs and triples of longer words stand for names, and each becomes one token. A sentence holds a
name if that starts and ends where BEST's own words do. It is found as a term, or as a
phrase of whole tokens, and should be if it lies within one labelled token.
Finding a sentence that does not hold it is a false hit.
Usage: search.py [validation]
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, combinations, pairwise

from measure import INLINE, corpus

import rayal

NAMES = 6000
Name = tuple[str, ...]
Span = tuple[int, int]


def runs(tokens: list[str], size: int) -> Iterator[tuple[str, ...]]:
    every_run = zip(*(tokens[start:] for start in range(size)), strict=False)
    return (run for run in every_run if all(len(word) >= 3 and " " not in word for word in run))


def with_names(tokens: list[str], names: set[tuple[str, ...]]) -> list[str]:
    joined, at = [], 0
    while at < len(tokens):
        size = next((size for size in (3, 2) if tuple(tokens[at : at + size]) in names), 1)
        joined.append("".join(tokens[at : at + size]))
        at += size
    return joined


def spans(tokens: list[str]) -> list[tuple[int, int]]:
    return list(pairwise([0, *accumulate(map(len, tokens))]))


def tally(words: list[str], terms: set[Span], cut: list[Span], names: set[Name], queries: set[str]) -> dict[str, int]:
    """Count what a search finds in one sentence, given its true words, its terms and the model's cut."""
    text = "".join(words)
    labelled = with_names(words, names)
    edges = [0, *accumulate(map(len, words))]
    present = {text[start:end] for start, end in combinations(edges, 2)} & queries
    wanted = {name for name in present if any(name in token for token in labelled)}
    phrases = combinations([0, *(end for _, end in cut)], 2)
    hits = {text[start:end] for start, end in (*terms, *phrases)} & queries
    inside_names = set(spans(words)) - set(spans(labelled))
    return {
        "wanted": len(wanted),
        "found": len(wanted & hits),
        "hits": len(hits),
        "false": len(hits - present),
        "terms": len(terms),
        "tokens": len(cut),
        "inside": len(inside_names),
        "found_inside": len(inside_names & terms),
    }


def main(split: str = "test") -> None:
    seed = [label.tokens for label in corpus("best/seed.txt")]
    held_out = corpus(f"best/{split}.txt")
    run_counts = Counter(run for tokens in seed for size in (2, 3) for run in runs(tokens, size))
    names = {run for run, _ in run_counts.most_common(NAMES)}
    queries = {"".join(name) for name in names}
    labels = [with_names(tokens, names) for tokens in seed]
    model = rayal.train(labels[500:], labels[:500], replicas=1, compute=INLINE)
    for name, terms_of in (("tokens", model.spans), ("parts", model.parts)):
        counts = Counter[str]()
        for label in held_out:
            counts.update(tally(label.tokens, set(terms_of(label.text)), model.spans(label.text), names, queries))
        print(
            f"{name}: a name finds {counts['found'] / counts['wanted']:.1%} of the sentences that hold it, with "
            f"{counts['false'] / counts['hits']:.1%} false hits. {counts['found_inside'] / counts['inside']:.1%} "
            f"of the words inside names are terms. A token has {counts['terms'] / counts['tokens']:.2f} terms."
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
