"""A label that was made from a suggestion, by someone who leaves some wrong suggestions standing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rayal.text.sentence import Sentence

_CERTAIN = 255


@dataclass(frozen=True, slots=True)
class SuggestedLabel(Sentence):
    """Such a label, as training sees it. `gaps` is what is trained on, and may leave a doubted gap unknown."""

    given_gaps: bytes
    """These are the gaps as people gave them."""
    risks: bytes
    """For each gap this is the chance, out of 255, that the suggestion was left standing if it was wrong."""

    @classmethod
    def of(cls, label: Sentence, risks: NDArray[np.float64]) -> "SuggestedLabel":
        return cls(label.text, label.gaps, label.gaps, np.rint(risks * _CERTAIN).astype(np.uint8).tobytes())


def risks_of(label: Sentence) -> NDArray[np.float64]:
    """Return each gap's risk, as a chance. Any other kind of label is believed throughout."""
    if isinstance(label, SuggestedLabel):
        return np.frombuffer(label.risks, np.uint8) / _CERTAIN
    return np.zeros(len(label.gaps))


def packed_risks(labels: Sequence[Sentence]) -> NDArray[np.float64]:
    """Line the labels' risks up with their packed code points."""
    risks = (label.risks if isinstance(label, SuggestedLabel) else bytes(len(label.gaps)) for label in labels)
    return np.frombuffer(b"".join(label_risks + b"\0" for label_risks in risks), np.uint8) / _CERTAIN


def gaps_as_given(label: Sentence) -> bytes:
    """Return the gaps that people gave, whatever training doubts of them."""
    return label.given_gaps if isinstance(label, SuggestedLabel) else label.gaps
