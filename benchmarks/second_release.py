"""How many documents a second release cuts differently, when it is trained afresh and when it updates the first."""

from hours import queries, read

import rayal

INLINE = rayal.Compute(inline=True)


def main() -> None:
    seed, validation, test = (read(f"best/{name}.txt") for name in ("seed", "validation", "test"))
    cases = {
        "queries": ([*queries(seed)], [*queries(validation)][:1000], [*queries(test)], 1500),
        "sentences": (seed, validation[:500], test, 3000),
    }
    for name, (labels, judging, documents, size) in cases.items():
        first, texts = rayal.train(labels[:size], judging, compute=INLINE), [one.text for one in documents]
        for more in (size // 50, size // 10):
            for way, base in (("afresh", None), ("update", first)):
                second, new = (
                    rayal.train(labels[: size + more], judging, base=base, compute=INLINE),
                    labels[size:][:more],
                )
                changed = sum(
                    a != b for a, b in zip(first.segment_many(texts), second.segment_many(texts), strict=True)
                )
                wrong = sum(second.segment(one.text) != one.tokens for one in new)
                f1 = rayal.evaluate(second, documents).word_f1
                print(f"{size} {name} and {more}, {way}: {changed / len(texts):.1%} change, F1 {f1:.4f}, {wrong} wrong")


if __name__ == "__main__":
    main()
