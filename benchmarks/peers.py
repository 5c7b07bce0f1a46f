"""Word F1 and speed on one core, beside other Thai segmenters. Needs `pip install -e '.[peers]'`."""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import pairwise

os.environ |= {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1", "PYTHAINLP_OFFLINE": "1"}


from kernel import icu_breaks
from measure import INLINE, corpora, corpus

import rayal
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

    trainer = pycrfsuite.Trainer(verbose=False)
    tagger = pycrfsuite.Tagger()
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


def tools_for(train: str, validation: str) -> dict[str, Segment]:
    tools: dict[str, Segment] = {}
    for kind in ("feedforward", "perceptron"):
        model = rayal.train(corpora() / train, corpora() / validation, model=kind, compute=INLINE)
        tools[f"rayal {kind}"] = model.segment_many
    return tools | {"CRFsuite": crf(corpus(train))} | ready_made()


def f1_and_speed(segment: Segment, gold: list[Sentence]) -> tuple[float, float]:
    """Return a tool's word F1, and the millions of code points that it cuts in a second."""
    texts = [sentence.text for sentence in gold]
    segment(texts[:50])
    started = time.perf_counter()
    tokens = segment(texts)
    speed = sum(map(len, texts)) / (time.perf_counter() - started) / 1e6
    cuts = []
    for text, words in zip(texts, tokens, strict=True):
        is_unchanged = "".join(words) == text  # nothing can be matched in a text that the tool has changed
        cuts.append(Sentence.from_tokens(words if is_unchanged else [text]))
    return score(Packed.of(texts), pack_gaps(gold), pack_gaps(cuts) == BREAK).word_f1, speed


def main() -> None:
    results = {}
    for name, (train, validation, test) in SETS.items():
        gold = corpus(test)
        results[name] = {tool: f1_and_speed(segment, gold) for tool, segment in tools_for(train, validation).items()}
    print("| | BEST | TUD | Million code points a second |\n| --- | --- | --- | --- |")
    for tool, (best_f1, speed) in results["BEST"].items():
        tud_f1, _ = results["TUD"][tool]
        print(f"| {tool} | {best_f1:.4f} | {tud_f1:.4f} | {speed:.2f} |")


if __name__ == "__main__":
    main()
