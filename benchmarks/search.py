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

from measure import corpora

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions

NAMES = 6000


def runs(tokens: list[str], size: int) -> Iterator[tuple[str, ...]]:
    found = zip(*(tokens[start:] for start in range(size)), strict=False)
    return (run for run in found if all(len(word) >= 3 and " " not in word for word in run))


def with_names(tokens: list[str], names: set[tuple[str, ...]]) -> list[str]:
    joined, at = [], 0
    while at < len(tokens):
        size = next((size for size in (3, 2) if tuple(tokens[at : at + size]) in names), 1)
        joined.append("".join(tokens[at : at + size]))
        at += size
    return joined


def spans(tokens: list[str]) -> list[tuple[int, int]]:
    return list(pairwise([0, *accumulate(map(len, tokens))]))


def main() -> None:
    seed, held_out = (
        [label.tokens for label in read_labels([str(corpora() / f"best/{name}.txt")], ReadOptions())]
        for name in ("seed", *(sys.argv[1:] or ["test"]))
    )
    met = Counter(run for tokens in seed for size in (2, 3) for run in runs(tokens, size))
    names = {run for run, _ in met.most_common(NAMES)}
    labels = [with_names(tokens, names) for tokens in seed]
    model = rayal.train(labels[500:], labels[:500], replicas=1, compute=rayal.Compute(inline=True))
    queries = {"".join(name) for name in names}
    for name, terms_of in (("tokens", model.spans), ("parts", model.parts)):
        counts = Counter[str]()
        for words in held_out:
            text, true = "".join(words), spans(words)
            own, edges = set(terms_of(text)), sorted({edge for span in true for edge in span})
            held = {text[a:b] for a, b in combinations(edges, 2)} & queries
            phrases = combinations([0, *(end for _, end in model.spans(text))], 2)
            hits = {text[a:b] for a, b in (*own, *phrases)} & queries
            inside = set(true) - set(spans(with_names(words, names)))
            wanted = {name for name in held if any(name in token for token in with_names(words, names))}
            counts.update(wanted=len(wanted), found=len(wanted & hits), hits=len(hits), false=len(hits - held))
            counts.update(terms=len(own))
            counts.update(tokens=len(model.spans(text)), inside=len(inside), found_inside=len(inside & own))
        print(
            f"{name}: a name finds {counts['found'] / counts['wanted']:.1%} of the sentences that hold it, with "
            f"{counts['false'] / counts['hits']:.1%} false hits. {counts['found_inside'] / counts['inside']:.1%} "
            f"of the words inside names are terms. A token has {counts['terms'] / counts['tokens']:.2f} terms."
        )


if __name__ == "__main__":
    main()
