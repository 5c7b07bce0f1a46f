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
        network, learnt = self._network, self.learnt
        listed_shapes = learnt.word_list.shapes(texts) if learnt.word_list else None
        rows = feature_rows(texts, learnt.lexicon.shapes(texts), len(network.table), listed_shapes)
        means, spreads = learnt.scale
        statistics = (self.knowledge.counts.statistics(texts, were_counted) - means) / spreads
        logits = np.empty(len(texts.codes), np.float32)
        with torch.no_grad(), fast_arithmetic(self.device):
            for windows in batches(texts, _BATCH):
                places = windows.places
                window_logits = network(TeacherInputs(windows, texts.codes[places], rows[places], statistics[places]))
                logits[places[windows.owned]] = window_logits.cpu().numpy()[windows.owned]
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
