"""How many documents a second release cuts differently, when it is trained afresh and when it updates the first."""

from hours import queries, read
from measure import INLINE

import rayal
from rayal.text.sentence import Sentence

FIRST_QUERIES = 1500
FIRST_SENTENCES = 3000


def compare(name: str, labels: list[Sentence], size: int, validation: list[Sentence], test: list[Sentence]) -> None:
    """Release a model of the first `size` labels, and then one with a few more, in each of the two ways."""
    texts = [label.text for label in test]
    first = rayal.train(labels[:size], validation, compute=INLINE)
    first_cuts = first.segment_many(texts)
    for more in (size // 50, size // 10):
        for way, base in (("afresh", None), ("from the first", first)):
            second = rayal.train(labels[: size + more], validation, base=base, compute=INLINE)
            changed = sum(old != new for old, new in zip(first_cuts, second.segment_many(texts), strict=True))
            f1 = rayal.evaluate(second, test).word_f1
            print(f"{size} {name} and {more}, {way}: {changed / len(texts):.1%} change, F1 {f1:.4f}")


def main() -> None:
    seed, validation, test = (read(f"best/{name}.txt") for name in ("seed", "validation", "test"))
    compare("queries", list(queries(seed)), FIRST_QUERIES, list(queries(validation))[:1000], list(queries(test)))
    compare("sentences", seed, FIRST_SENTENCES, validation[:500], test)


if __name__ == "__main__":
    main()
