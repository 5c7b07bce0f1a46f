"""Train a teacher on the labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import torch
from torch import nn

from rayal.models.examples import Examples, stream_order
from rayal.models.spec import TrainingSet
from rayal.teaching.encoder import Pretrained
from rayal.teaching.knowledge import Knowledge
from rayal.teaching.network import TeacherInputs, TeacherNetwork
from rayal.teaching.teacher import Learnt
from rayal.teaching.tensors import fast_arithmetic, trained_arrays
from rayal.teaching.windows import batches
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN, Sentence
from rayal.text.stretches import part_of
from rayal.text.suggested import SuggestedLabel, packed_risks, risks_of

_FEWEST_EPOCHS, _MOST_EPOCHS, _USUAL_EPOCHS, _USUAL_SIZE = 5, 25, 8, 50_000
"""Fewer code points than the usual size get more epochs."""
_ENCODER_SHARE = 0.4  # of those epochs
_TABLE_RATE, _DENSE_RATE, _ENCODER_RATE = 0.03, 0.004, 8e-5
_CONTEXT = 24  # code points that are read on each side of a labelled stretch
_MOST_ROWS = 1 << 19
_WARM_UP = 0.05


@dataclass(frozen=True)
class Tuning:
    """Everything but the random seed that a teacher depends on."""

    labels: TrainingSet
    uncounted: list[str]
    """These of the labels' texts are not among those that the knowledge has counted."""
    knowledge: Knowledge
    pretrained: Pretrained | None
    device: str


def tune(job: Tuning, seed: int) -> Learnt:
    """Return what the teacher learnt."""
    device, arithmetic, uncounted = job.device, fast_arithmetic(job.device), set(job.uncounted)
    weighted = zip(job.labels.sentences, job.labels.weights or repeat(1.0), strict=False)
    parts = [(part, weight, label.text in uncounted) for label, weight in weighted for part in _labelled_parts(label)]
    labels, shares, is_new = zip(*parts, strict=True)
    examples, order = Examples.of(labels, shares, job.labels.word_list, _MOST_ROWS), stream_order(labels)
    texts, present = Packed.of([labels[index].text for index in order]), examples.present
    rows, breaks, weights = examples.rows[present], examples.breaks[present], examples.weights[present]
    risks = packed_risks([labels[index] for index in order])
    statistics = job.knowledge.counts.statistics(texts, were_counted=True)
    new = np.array(is_new)[order]
    statistics[np.repeat(new, texts.lengths)] = job.knowledge.counts.statistics(texts.take(np.flatnonzero(new)), False)
    scale = np.stack([statistics.mean(axis=0), np.maximum(statistics.std(axis=0), 0.02)])
    statistics = (statistics - scale[0]) / scale[1]

    torch.manual_seed(seed)
    network = TeacherNetwork(job.knowledge, examples.table_rows, job.pretrained).to(device).train()
    optimisers = _optimisers(network)
    random, size = np.random.default_rng(seed), min(max(len(rows) // 300, 256), 1024)
    epochs = np.clip(_USUAL_EPOCHS * (_USUAL_SIZE / len(rows)) ** 0.35, _FEWEST_EPOCHS, _MOST_EPOCHS)
    epochs = round(epochs * (_ENCODER_SHARE if job.pretrained else 1))
    for epoch in range(epochs):
        steps = list(batches(texts, size, random))
        for step, windows in enumerate(steps):
            places, progress = windows.places, (epoch + (step + 0.5) / len(steps)) / epochs
            with arithmetic:
                logits = network(TeacherInputs(windows, texts.codes[places], rows[places], statistics[places]))
            given, gap_risks, parts_of_loss = (
                torch.tensor(array, dtype=torch.float32, device=device)
                for array in (breaks[places], risks[places], weights[places] * windows.owned / size)
            )
            targets = _chances_of_breaks(given, gap_risks, logits.detach())
            network.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, targets, parts_of_loss, reduction="sum").backward()
            for optimiser, rate in optimisers:
                optimiser.param_groups[0]["lr"] = rate * min(progress / _WARM_UP, 1.0, 1.5 * (1 - progress))
                with torch.sparse.check_sparse_tensor_invariants(False):
                    optimiser.step()
    return Learnt(trained_arrays(network), examples.lexicon, examples.word_list, scale)


def _chances_of_breaks(given: torch.Tensor, risks: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
    """Return the chance of a break at each gap, given its label, the label's risk and the teacher's own opinion.

    A gap with no risk is as it was given. Learning these chances maximises the likelihood of what people left alone.
    """
    signs = 2 * given - 1
    chance_wrong = torch.sigmoid(risks.log() - signs * logits)
    return given - signs * chance_wrong


def _labelled_parts(label: Sentence) -> Iterator[Sentence]:
    """Leave out the text of a row that is far from any labelled gap, which would only take time."""
    if not label.is_partial:
        yield label
        return
    is_known = np.frombuffer(label.gaps, np.uint8) != UNKNOWN
    is_near = np.convolve(is_known, np.ones(2 * _CONTEXT + 1))[_CONTEXT : _CONTEXT + len(is_known)] > 0
    for start, end in np.flatnonzero(np.diff(is_near, prepend=False, append=False)).reshape(-1, 2).tolist():
        yield SuggestedLabel.of(part_of(label, (start, end + 1)), risks_of(label)[start:end])


def _optimisers(network: TeacherNetwork) -> list[tuple[torch.optim.Optimizer, float]]:
    """Return an optimiser, with its highest rate, for the table, the dense layers and the encoder."""
    trained = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    table = trained.pop("table")
    encoder = [trained.pop(name) for name in list(trained) if name.startswith("encoder.")]
    return [
        (torch.optim.Adagrad([table]), _TABLE_RATE),
        (torch.optim.Adam(trained.values(), fused=True), _DENSE_RATE),
        *([(torch.optim.AdamW(encoder, fused=True), _ENCODER_RATE)] if encoder else []),
    ]
