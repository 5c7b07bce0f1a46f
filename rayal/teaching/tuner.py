"""Train a teacher on the labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from rayal.models.examples import Examples, stream_order
from rayal.models.spec import TrainingSet
from rayal.teaching.encoder import Pretrained
from rayal.teaching.knowledge import Knowledge
from rayal.teaching.network import TeacherInputs, TeacherNetwork
from rayal.teaching.teacher import Learnt
from rayal.teaching.tensors import fast_arithmetic, trained_arrays
from rayal.teaching.windows import Windows, batches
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
_WARM_UP = 0.05  # the share of training over which the rates rise
_LEAST_SPREAD = 0.02  # a statistic that hardly varies in the labels is not magnified


@dataclass(frozen=True)
class Tuning:
    """Everything but the random seed that a teacher depends on."""

    labels: TrainingSet
    uncounted: list[str]
    """The texts of the labels that the knowledge has not counted."""
    knowledge: Knowledge
    pretrained: Pretrained | None
    device: str


@dataclass(frozen=True)
class _Material:
    """The labels as the network takes them. Each array but `scale` has an entry for each code point of `texts`."""

    examples: Examples
    texts: Packed
    rows: NDArray[np.uint32]
    statistics: NDArray[np.float32]
    scale: NDArray[np.float32]
    """The means and the spreads by which the statistics were standardised."""
    breaks: NDArray[Any]
    weights: NDArray[np.float32]
    risks: NDArray[np.float64]


def tune(job: Tuning, seed: int) -> Learnt:
    """Train a teacher, and return what it learnt."""
    arithmetic = fast_arithmetic(job.device)
    material = _material_of(job)
    code_points = len(material.rows)
    batch_size = min(max(code_points // 300, 256), 1024)
    epochs = _epochs_for(code_points, has_encoder=job.pretrained is not None)

    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network = TeacherNetwork(job.knowledge, material.examples.table_rows, job.pretrained).to(job.device).train()
    optimisers = _optimisers(network)
    for epoch in range(epochs):
        steps = list(batches(material.texts, batch_size, random))
        for step, windows in enumerate(steps):
            network.zero_grad()
            with arithmetic:
                logits = network(_inputs_for(windows, material))
            _loss(logits, windows, material, batch_size).backward()
            _take_step(optimisers, progress=(epoch + (step + 0.5) / len(steps)) / epochs)
    return Learnt(trained_arrays(network), material.examples.lexicon, material.examples.word_list, material.scale)


def _material_of(job: Tuning) -> _Material:
    labels, label_weights, is_uncounted = [], [], []
    uncounted = set(job.uncounted)
    for label, weight in zip(job.labels.sentences, job.labels.weights or repeat(1.0), strict=False):
        for part in _labelled_parts(label):
            labels.append(part)
            label_weights.append(weight)
            is_uncounted.append(label.text in uncounted)
    examples = Examples.of(labels, label_weights, job.labels.word_list, _MOST_ROWS)
    order = stream_order(labels)
    labels = [labels[index] for index in order]
    texts = Packed.of([label.text for label in labels])
    statistics = _statistics_of(texts, np.array(is_uncounted)[order], job.knowledge)
    means = statistics.mean(axis=0)
    spreads = np.maximum(statistics.std(axis=0), _LEAST_SPREAD)
    return _Material(
        examples=examples,
        texts=texts,
        rows=examples.rows[examples.present],
        statistics=(statistics - means) / spreads,
        scale=np.stack([means, spreads]),
        breaks=examples.breaks[examples.present],
        weights=examples.weights[examples.present],
        risks=packed_risks(labels),
    )


def _statistics_of(texts: Packed, is_uncounted: NDArray[np.bool_], knowledge: Knowledge) -> NDArray[np.float32]:
    """Describe every gap by the counts, so that a text looks the same whether or not it was among those counted."""
    statistics = knowledge.counts.statistics(texts, were_counted=True)
    uncounted = texts.take(np.flatnonzero(is_uncounted))
    statistics[np.repeat(is_uncounted, texts.lengths)] = knowledge.counts.statistics(uncounted, were_counted=False)
    return statistics


def _epochs_for(code_points: int, has_encoder: bool) -> int:
    epochs = np.clip(_USUAL_EPOCHS * (_USUAL_SIZE / code_points) ** 0.35, _FEWEST_EPOCHS, _MOST_EPOCHS)
    return round(epochs * _ENCODER_SHARE if has_encoder else epochs)


def _inputs_for(windows: Windows, material: _Material) -> TeacherInputs:
    places = windows.places
    return TeacherInputs(windows, material.texts.codes[places], material.rows[places], material.statistics[places])


def _loss(logits: torch.Tensor, windows: Windows, material: _Material, batch_size: int) -> torch.Tensor:
    """Return the weighted cross-entropy of the gaps that the windows answer for."""

    def tensor(array: NDArray[Any]) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device=logits.device)

    places = windows.places
    targets = _chances_of_breaks(tensor(material.breaks[places]), tensor(material.risks[places]), logits.detach())
    weights = tensor(material.weights[places] * windows.owned / batch_size)
    return nn.functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")


def _take_step(optimisers: list[tuple[torch.optim.Optimizer, float]], progress: float) -> None:
    """Step each optimiser. Its rate rises at the start, stays level, and falls to zero over the last two thirds."""
    for optimiser, highest_rate in optimisers:
        optimiser.param_groups[0]["lr"] = highest_rate * min(progress / _WARM_UP, 1.0, 1.5 * (1 - progress))
        with torch.sparse.check_sparse_tensor_invariants(False):
            optimiser.step()


def _chances_of_breaks(labelled: torch.Tensor, risks: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
    """Return the chance of a break at each gap, given its label, the label's risk and the teacher's own opinion.

    A gap with no risk is as it was labelled. Learning these chances maximises the likelihood of what people left alone.
    """
    signs = 2 * labelled - 1
    chance_wrong = torch.sigmoid(risks.log() - signs * logits)
    return labelled - signs * chance_wrong


def _labelled_parts(label: Sentence) -> Iterator[Sentence]:
    """Yield a label without the text that is far from any labelled gap, which would only take time."""
    if not label.is_partial:
        yield label
        return
    is_known = np.frombuffer(label.gaps, np.uint8) != UNKNOWN
    is_near = np.convolve(is_known, np.ones(2 * _CONTEXT + 1))[_CONTEXT : _CONTEXT + len(is_known)] > 0
    edges_of_runs = np.flatnonzero(np.diff(is_near, prepend=False, append=False))
    for start, end in edges_of_runs.reshape(-1, 2).tolist():
        yield SuggestedLabel.of(part_of(label, (start, end + 1)), risks_of(label)[start:end])


def _optimisers(network: TeacherNetwork) -> list[tuple[torch.optim.Optimizer, float]]:
    """Return an optimiser, with its highest rate, for the table, the dense layers and the encoder."""
    trained = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    table = trained.pop("table")
    encoder = [trained.pop(name) for name in list(trained) if name.startswith("encoder.")]
    optimisers: list[tuple[torch.optim.Optimizer, float]] = [
        (torch.optim.Adagrad([table]), _TABLE_RATE),
        (torch.optim.Adam(trained.values(), fused=True), _DENSE_RATE),
    ]
    if encoder:
        optimisers.append((torch.optim.AdamW(encoder, fused=True), _ENCODER_RATE))
    return optimisers
