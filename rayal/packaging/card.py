"""A model card tells whoever receives a package what is in it, and how good it is."""

from typing import TypedDict

import rayal
from rayal.models.facts import TrainingFacts, accuracy_in_words
from rayal.runtime.weights import Weights
from rayal.text.rules import Rules


class TestFacts(TypedDict):
    """How the model and its packaged weights do on labelled text."""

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
        "Known words": f"{len(weights.words):,}",
        "Words in its word list": f"{len(weights.word_list) + len(weights.other_words):,}",
        "Rules": ", ".join(rules.names) or "none",
        "Accuracy": accuracy_in_words(training),
    }
    taught = ""
    if "pool" in training and (pool := training["pool"])["kept"] == "student":
        facts["Model-labelled pool sentences"] = f"{pool['sentences']:,}"
        taught = (
            "\nThe model also learnt from a pool that a teacher cut, so hashes of that text's words are inside too.\n"
        )
        if "encoder" in pool:
            taught += "A pretrained encoder helped to cut it, and that encoder's licence may also apply.\n"
    rows = "".join(f"| {fact} | {value} |\n" for fact, value in facts.items())
    return f"""# {name}

This word segmenter was packaged by rayal {rayal.__version__}. Its tokens always concatenate to the input.

| Fact | Value |
| --- | --- |
{rows}
{_how_measured(training, test)} Expect a lower F1 on text that is unlike the training text.

## What is inside

The package holds no word of the labels or of the word list, but only a hash of each. A hash cannot be solved for its
word, but it confirms a guess, and millions can be tried in a second. That finds any word that is short, is in a public
dictionary or follows a pattern. A number, address or long name that is rare in the labels is not among them at all,
and nor is any sentence. The dictionary, if there is one, is inside as it is.
{taught}
## Licence of the labels

{licence or "The licence has not been stated. Ask whoever made this package before you pass it on."}
"""


def _how_measured(training: TrainingFacts, test: TestFacts | None) -> str:
    if test:
        return "The accuracy is that of this package, with its rules."
    if training.get("measured_on") == "test":
        return "The accuracy is that of the model without rules, on its campaign's test set."
    return "The validation set chose among the replicas, so it flatters the model slightly. It was cut without rules."
