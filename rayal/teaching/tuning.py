"""Train a teacher on the labels."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from rayal.models.examples import Examples, stream_order
from rayal.models.segmenter import evaluate
from rayal.models.spec import TrainingSet
from rayal.teaching.encoder import Pretrained
from rayal.teaching.knowledge import Knowledge
from rayal.teaching.network import Inputs, TeacherNetwork
from rayal.teaching.teacher import Learnt, Teacher
from rayal.teaching.tensors import fast_arithmetic, trained_arrays
from rayal.teaching.windows import batches
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

_EPOCHS, _ENCODER_EPOCHS = 5, 2
_TABLE_RATE, _DENSE_RATE, _ENCODER_RATE = 0.05, 0.004, 8e-5
_MOST_ROWS = 1 << 19
_WARM_UP = 0.05


@dataclass(frozen=True)
class Tuning:
    """Everything but the random seed that a teacher depends on."""

    labels: TrainingSet
    validation: list[Sentence]
    knowledge: Knowledge
    pretrained: Pretrained | None
    device: str


def tune(job: Tuning, seed: int) -> tuple[Learnt, float]:
    """Return what the teacher learnt, and its validation word F1."""
    labels, device, arithmetic = job.labels, job.device, fast_arithmetic(job.device)
    examples = Examples.of(labels.sentences, labels.weights, labels.words, _MOST_ROWS)
    texts = Packed.of([labels.sentences[index].text for index in stream_order(labels.sentences)])
    present = examples.present
    rows, breaks, weights = examples.rows[present], examples.breaks[present], examples.weights[present]
    statistics = job.knowledge.counts.statistics(texts, were_counted=True)

    torch.manual_seed(seed)
    network = TeacherNetwork(job.knowledge, examples.table_rows, job.pretrained).to(device).train()
    optimisers = _optimisers(network)
    random, size = np.random.default_rng(seed), min(max(len(rows) // 300, 256), 1024)
    epochs = _ENCODER_EPOCHS if job.pretrained else _EPOCHS
    for epoch in range(epochs):
        steps = list(batches(texts, size, random))
        for step, windows in enumerate(steps):
            places, progress = windows.places, (epoch + (step + 0.5) / len(steps)) / epochs
            with arithmetic:
                logits = network(Inputs(windows, texts.codes[places], rows[places], statistics[places]))
            targets, shares = (
                torch.tensor(array, dtype=torch.float32, device=device)
                for array in (breaks[places], weights[places] * windows.owned / size)
            )
            network.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, targets, shares, reduction="sum").backward()
            for optimiser, rate in optimisers:
                optimiser.param_groups[0]["lr"] = rate * min(progress / _WARM_UP, 1.0, 1.5 * (1 - progress))
                with torch.sparse.check_sparse_tensor_invariants(False):
                    optimiser.step()
    learnt = Learnt(trained_arrays(network), examples.lexicon, examples.word_list)
    return learnt, evaluate(Teacher(job.knowledge, learnt, job.pretrained, device), job.validation).word_f1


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
