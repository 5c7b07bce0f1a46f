"""A model card tells whoever receives a package what is in it, and how good it is."""

from typing import TypedDict

import rayal
from rayal.models.facts import TrainingFacts
from rayal.runtime.rules import Rules
from rayal.runtime.weights import Weights


class TestFacts(TypedDict):
    """How the model and its packaged weights do on labelled text, both without rules."""

    sentences: int
    word_f1_before: float
    word_f1: float
    same_sentences: float
    """This is the share of the sentences that the two cut alike."""


def model_card(
    name: str, training: TrainingFacts, weights: Weights, rules: Rules, test: TestFacts | None, licence: str | None
) -> str:
    """Return the card as Markdown. It names no file and no time, so the same model always has the same card."""
    facts = {
        "Kind of model": training["model"],
        "Labelled training sentences": f"{training['sentences']:,}",
        "Replicas trained": len(training["replicas"]),
        "Known words": f"{weights.words.shape[1]:,}",
        "Words in its word list": f"{weights.word_list.shape[1]:,}",
        "Weights": "pruned, and rounded to a byte each" if weights.table.itemsize == 1 else "as trained",
        "Rules": ", ".join(rules.names) or "none",
        "Validation word F1, as trained": f"{training['word_f1']:.4f}",
    }
    taught = ""
    if "pool" in training and (pool := training["pool"])["kept"] == "student":
        facts["Model-labelled pool sentences"] = f"{pool['sentences']:,}"
        taught = "\nThe model also learnt from a pool that a teacher cut, so that text's words are inside too.\n"
        if "encoder" in pool:
            taught += "A pretrained encoder helped to cut it, and that encoder's licence may also apply.\n"
    if test:
        facts["Test sentences"] = f"{test['sentences']:,}"
        facts["Test word F1, as trained"] = f"{test['word_f1_before']:.4f}"
        facts["Test word F1, as packaged"] = f"{test['word_f1']:.4f}"
    rows = "".join(f"| {fact} | {value} |\n" for fact, value in facts.items())
    return f"""# {name}

This word segmenter was packaged by rayal {rayal.__version__}. Its tokens always concatenate to the input.

| Fact | Value |
| --- | --- |
{rows}
F1 is measured without rules. The validation set chose among the replicas, so it flatters the model slightly. Expect a
lower F1 on text that is unlike the training text.

## What is inside

The known words are inside: every word of 2 to 16 code points in the training labels, including any name or number.
So are the word list and the dictionary, if there are any. Whoever has this package can recover them. It holds no list
of the training sentences, and no hashes of them.
{taught}
## Licence of the labels

{licence or "The licence has not been stated. Ask whoever made this package before you pass it on."}
"""
