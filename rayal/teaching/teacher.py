"""A teacher is a model that is too slow to scan a pool for every batch, but cuts better than the fast one."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray

from rayal.models.features import feature_rows
from rayal.models.lexicon import Lexicon
from rayal.models.model import Arrays
from rayal.teaching.encoder import Pretrained
from rayal.teaching.knowledge import Knowledge
from rayal.teaching.network import TeacherInputs, TeacherNetwork
from rayal.teaching.tensors import fast_arithmetic, load_arrays
from rayal.teaching.windows import batches
from rayal.text.packed import Packed

_BATCH = 4096


@dataclass(frozen=True)
class Learnt:
    """What a teacher learnt from the labels."""

    weights: Arrays
    lexicon: Lexicon
    word_list: Lexicon | None
    scale: NDArray[np.float32]
    """The mean and the spread that each statistic has in the labels. The network reads it in those units."""


@dataclass(frozen=True)
class Teacher:
    """A teacher is plain data until a worker first uses it. It is never stored in a model file."""

    kind: ClassVar[str] = "teacher"

    knowledge: Knowledge
    learnt: Learnt
    pretrained: Pretrained | None
    device: str

    def logits(self, texts: Packed, were_counted: bool = False) -> NDArray[np.float32]:
        """Return the log-odds of a break after each code point, or minus infinity where none can fall."""
        network, lexicon, word_list = self._network, self.learnt.lexicon, self.learnt.word_list
        rows = feature_rows(
            texts, lexicon.shapes(texts), len(network.table), word_list.shapes(texts) if word_list else None
        )
        statistics = (self.knowledge.counts.statistics(texts, were_counted) - self.learnt.scale[0]) / self.learnt.scale[
            1
        ]
        logits = np.empty(len(texts.codes), np.float32)
        with torch.no_grad(), fast_arithmetic(self.device):
            for windows in batches(texts, _BATCH):
                places = windows.places
                found = network(TeacherInputs(windows, texts.codes[places], rows[places], statistics[places]))
                logits[places[windows.owned]] = found.cpu().numpy()[windows.owned]
        logits[~texts.decisions()] = -np.inf
        return logits

    def arrays(self) -> Arrays:
        return self.learnt.weights

    @cached_property
    def _network(self) -> TeacherNetwork:
        network = TeacherNetwork(self.knowledge, len(self.learnt.weights["table"]), self.pretrained)
        load_arrays(network, self.learnt.weights)
        return network.to(self.device).eval()

    def __getstate__(self) -> dict[str, Any]:
        """The torch module stays behind when a teacher is sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
