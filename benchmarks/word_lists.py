"""What a word list adds to BEST's seed, with one replica: `python benchmarks/word_lists.py [validation|test]`."""

import sys

from measure import INLINE, corpora, corpus

import rayal
from rayal.formats.word_lists import read_words
from rayal.models import stored
from rayal.models.maximal_match import maximal_matches
from rayal.stats.f1 import score
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import BREAK


def main(split: str = "test") -> None:
    seed = corpus("best/seed.txt")
    validation = corpus("best/validation.txt")
    gold = corpus(f"best/{split}.txt")
    thai = read_words([str(corpora() / "thai-words.txt.xz")], None)
    chinese = sorted({word for label in corpus("ud-chinese-pud/test.txt") for word in label.tokens if word.isalpha()})

    texts = [label.text for label in gold]
    breaks = pack_gaps(list(maximal_matches(thai, texts))) == BREAK
    print(f"maximal matching: {score(Packed.of(texts), pack_gaps(gold), breaks).word_f1:.4f}")

    for kind, labels in (("feedforward", seed), ("feedforward", seed[:1000]), ("perceptron", seed)):
        for name, words in (("no list", None), ("Thai list", thai), ("Chinese list", chinese)):
            model = rayal.train(labels, validation, words=words, model=kind, replicas=1, compute=INLINE)
            f1 = rayal.evaluate(model, gold).word_f1
            mib = len(stored.to_bytes(model)) / 2**20
            print(f"{kind}, {len(labels):,} labels, {name}: {f1:.4f}, {mib:.1f} MiB", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
