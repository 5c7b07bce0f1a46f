"""What a word list adds to BEST's seed, with one replica: `python benchmarks/word_lists.py [validation|test]`."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import corpora

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.formats.word_lists import read_words
from rayal.models import stored
from rayal.models.maximal_match import maximal_matches
from rayal.stats.f1 import score
from rayal.text.packed import Packed, pack_gaps


def main(split: str = "test") -> None:
    best, thai = corpora() / "best", corpora() / "thai-words.txt.xz"
    scored = best / f"{split}.txt"
    gold = read_labels([str(scored)], ReadOptions())
    texts = [sentence.text for sentence in gold]
    breaks = pack_gaps(list(maximal_matches(read_words([str(thai)], None), texts))) == 1
    print(f"maximal matching: {score(Packed.of(texts), pack_gaps(gold), breaks.astype(np.bool_)).word_f1:.4f}")

    with tempfile.TemporaryDirectory() as scratch:
        first, chinese = Path(scratch, "first.txt"), Path(scratch, "chinese.txt")
        first.write_text("\n".join((best / "seed.txt").read_text("utf-8").split("\n")[:1000]), "utf-8")
        sentences = read_labels([str(corpora() / "ud-chinese-pud/test.txt")], ReadOptions())
        chinese.write_text(
            "\n".join(sorted({word for one in sentences for word in one.tokens if word.isalpha()})), "utf-8"
        )

        for kind, labels in (
            ("feedforward", best / "seed.txt"),
            ("feedforward", first),
            ("perceptron", best / "seed.txt"),
        ):
            segmenters = {}
            for name, words in (("no list", None), ("Thai list", thai), ("Chinese list", chinese)):
                segmenters[name] = one = rayal.train(
                    labels,
                    best / "validation.txt",
                    words=words,
                    model=kind,
                    replicas=1,
                    compute=rayal.Compute(inline=True),
                )
                f1, mib = rayal.evaluate(one, scored).word_f1, len(stored.to_bytes(one)) / 2**20
                print(f"{kind}, {labels.name}, {name}: {f1:.4f}, {mib:.1f} MiB", flush=True)

            if (kind, labels.name) == ("feedforward", "seed.txt"):
                packed, seconds = Packed.of(texts), dict.fromkeys(segmenters, np.inf)
                for name in [*segmenters] * 15:
                    started = time.process_time()
                    segmenters[name].model.logits(packed)
                    seconds[name] = min(seconds[name], time.process_time() - started)
                print(f"scoring speed with the Thai list: {seconds['no list'] / seconds['Thai list']:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
