"""Word F1 and speed on one core, beside other Thai segmenters. Needs `pip install -e '.[peers]'`."""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import pairwise

os.environ |= {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1", "PYTHAINLP_OFFLINE": "1"}


from kernel import icu_breaks
from measure import corpora

import rayal
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.stats.f1 import score
from rayal.text.characters import character_classes
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import BREAK, Sentence

Segment = Callable[[Sequence[str]], list[list[str]]]
SETS = {
    "BEST": ["best/seed.txt", "best/validation.txt", "best/test.txt"],
    "TUD": [f"ud-thai-tud/th_tud-ud-{part}.conllu" for part in ("train", "dev", "test")],
}


def crf_features(text: str) -> list[list[str]]:
    """For each character: the 1- to 4-grams, and the classes, within two on each side."""
    padded = f"^^{text}$$"
    classes = "".join(chr(97 + character_classes()[ord(character)]) for character in padded)
    places = [("c", padded, start, size) for size in (1, 2, 3, 4) for start in range(6 - size)]
    places += [("k", classes, start, 1) for start in range(5)]
    return [
        ["bias", *(f"{tag}{start}{size}{line[at + start : at + start + size]}" for tag, line, start, size in places)]
        for at in range(len(text))
    ]


def crf(train: Sequence[Sentence]) -> Segment:
    """Its features and penalties were chosen on BEST's validation set."""
    import pycrfsuite

    trainer, tagger = pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
    for sentence in train:
        tags = "".join(f"B{'I' * (len(word) - 2)}E" if len(word) > 1 else "S" for word in sentence.tokens)
        trainer.append(crf_features(sentence.text), list(tags))
    trainer.set_params({"c1": 0.02, "c2": 0.05, "max_iterations": 120})
    with tempfile.NamedTemporaryFile() as file:
        trainer.train(file.name)
        tagger.open(file.name)

    def segment(text: str) -> list[str]:
        return Sentence(text, bytes(tag in "BS" for tag in tagger.tag(crf_features(text))[1:])).tokens

    return lambda texts: list(map(segment, texts))


def ready_made() -> dict[str, Segment]:
    import attacut
    import nlpo3
    import pythainlp

    nlpo3.load_dict(os.path.join(os.path.dirname(pythainlp.__file__), "corpus/words_th.txt"), "words")
    neural = attacut.Tokenizer("attacut-sc")
    return {
        "PyThaiNLP newmm": lambda texts: [pythainlp.word_tokenize(text, engine="newmm") for text in texts],
        "nlpO3": lambda texts: [nlpo3.segment(text, "words") for text in texts],
        "ICU": lambda texts: [
            [t[a:b] for a, b in pairwise(cuts)] for t, cuts in zip(texts, icu_breaks(texts), strict=True)
        ],
        "AttaCut": lambda texts: [neural.tokenize(text) for text in texts],
    }


def main() -> None:
    rows: dict[str, list[str]] = {}
    for name, paths in reversed(SETS.items()):
        train, validation, test = (corpora() / path for path in paths)
        gold = read_labels([str(test)], ReadOptions())
        texts = [sentence.text for sentence in gold]
        ours = {
            kind: rayal.train(train, validation, model=kind, compute=rayal.Compute(inline=True))
            for kind in ("feedforward", "perceptron")
        }
        tools = {f"rayal {kind}": model.segment_many for kind, model in ours.items()}
        for tool, segment in (
            tools | {"CRFsuite": crf(read_labels([str(train)], ReadOptions()))} | ready_made()
        ).items():
            segment(texts[:50])
            started = time.perf_counter()
            cuts = segment(texts)
            speed = sum(map(len, texts)) / (time.perf_counter() - started) / 1e6
            found = list(map(Sentence.from_tokens, cuts))
            # A tool that changes a text has nothing that can be matched in it.
            found = [
                one if one.text == text else Sentence.from_tokens([text])
                for one, text in zip(found, texts, strict=True)
            ]
            f1 = score(Packed.of(texts), pack_gaps(gold), pack_gaps(found) == BREAK).word_f1
            rows[tool] = [f"{f1:.4f}", *rows.get(tool, []), *[f"{speed:.2f}"] * (name == "BEST")]
    print("| | BEST | TUD | Million code points a second |\n| --- | --- | --- | --- |")
    print("\n".join(f"| {tool} | {' | '.join(cells)} |" for tool, cells in rows.items()))


if __name__ == "__main__":
    main()
