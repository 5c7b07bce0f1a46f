"""This is the round written the plain way: Ray tasks to train, Ray Data with numpy and batched torch to score.

It has the same network and features as rayal. It borrows what has no plain numpy form (the
readers, the lexicon's matcher, the rule for where a break can fall) and rayal's private
Ray. It has no guards and no survey. Each of these works in its favour.

Usage: privately.py baseline.py POOL TRAIN VALIDATION
"""

import json
import sys
import time
from typing import Any

import numpy as np
import ray
import ray.data
import torch
from numpy.typing import NDArray

from rayal.execution.private_driver import start_ray
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.models.examples import Examples
from rayal.models.features import FEATURES
from rayal.models.feedforward.minibatches import DROPOUT, EPOCHS
from rayal.models.feedforward.trainer import DENSE_RATE, TABLE_RATE, initial_weights
from rayal.models.lexicon import Lexicon
from rayal.models.network import FeedForward, Parameters
from rayal.models.segmenter import evaluate
from rayal.runtime.weights import CLASSES, CODE_POINTS, EMBEDDING, PADDING, RESERVED_ROWS, WINDOW
from rayal.text.characters import character_classes
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

STEP = 1024  # positions, as in rayal
N = 1000


class TorchNetwork(torch.nn.Module):
    def __init__(self, weights: Parameters) -> None:
        super().__init__()
        for name, array in weights.items():
            setattr(self, name, torch.nn.Parameter(torch.tensor(array)))


def logits_of(network: TorchNetwork, positions: torch.Tensor) -> torch.Tensor:
    windows = positions.flatten().unfold(0, WINDOW * EMBEDDING, EMBEDDING)
    return torch.relu(windows @ network.hidden + network.hidden_bias) @ network.output + network.output_bias


@ray.remote
def train(examples: Examples, validation: list[Sentence], seed: int) -> tuple[float, FeedForward]:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    network = TorchNetwork(initial_weights(examples.table_rows, seed))
    table, *dense = network.parameters()
    optimisers = [torch.optim.Adagrad([table], TABLE_RATE), torch.optim.Adam(dense, DENSE_RATE)]
    rows = torch.tensor(examples.rows.astype(np.int64))
    present = torch.tensor(examples.present)
    breaks = torch.tensor(examples.breaks).float()
    weights = torch.tensor(examples.weights)
    keep = torch.tensor(1 - DROPOUT[:FEATURES])
    for _ in range(EPOCHS):
        for start in (torch.randperm(len(rows) // STEP - 1) * STEP).tolist():
            seen = slice(start, start + STEP + WINDOW - 1)
            gaps = slice(start + PADDING, start + PADDING + STEP)
            scales = (torch.rand(rows[seen].shape) < keep) / keep * present[seen, None]
            positions = torch.nn.functional.embedding_bag(
                rows[seen], network.table, mode="sum", sparse=True, per_sample_weights=scales
            )
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                logits_of(network, positions), breaks[gaps], weights[gaps], reduction="sum"
            )
            network.zero_grad()
            loss.backward()
            for optimiser in optimisers:
                optimiser.step()
    arrays = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    model = FeedForward(examples.lexicon, **arrays, normalises=True)
    return evaluate(model, validation).word_f1, model


def pack(texts: Packed, lexicon: Lexicon, table_rows: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the texts as one padded stream of table rows, and where each code point lies in it."""
    places = np.arange(len(texts.codes)) + PADDING * np.repeat(np.arange(1, len(texts) + 1), texts.lengths)
    codes = np.full(places[-1] + WINDOW, CODE_POINTS, np.uint64)
    codes[places] = texts.codes
    rows = np.zeros((len(codes), FEATURES), np.int64)
    gram = np.ones(len(codes), np.uint64)
    for column, shift in enumerate((0, -1, 1, -2), 1):
        gram = ((gram ^ gram >> 32) + np.roll(codes, shift) + 1) * np.uint64(0x9E3779B97F4A7C15)
        rows[:, column] = RESERVED_ROWS + ((gram >> 32) * (table_rows - RESERVED_ROWS) >> 32)
    rows[places, 0] = character_classes()[texts.codes]
    rows[places, 5] = CLASSES + lexicon.shapes(texts)
    return rows, places


_loaded: dict[str, tuple[TorchNetwork, Lexicon]] = {}


def score(batch: dict[str, Any], model: "ray.ObjectRef[FeedForward]") -> dict[str, Any]:
    if model.hex() not in _loaded:
        torch.set_num_threads(1)
        weights = ray.get(model)
        network = TorchNetwork(initial_weights(len(weights.table), 0))
        network.load_state_dict({name: torch.tensor(getattr(weights, name)) for name in network.state_dict()})
        _loaded[model.hex()] = network, weights.lexicon
    network, lexicon = _loaded[model.hex()]
    texts = Packed.of(batch["text"].tolist())
    rows, places = pack(texts, lexicon, len(network.table))
    scales = torch.zeros(rows.shape)
    scales[places] = 1
    with torch.inference_mode():
        positions = torch.nn.functional.embedding_bag(
            torch.from_numpy(rows), network.table, per_sample_weights=scales, mode="sum"
        )
        logits = logits_of(network, positions).numpy()[places - PADDING]
    logits = np.where(texts.decisions(), logits, -np.inf)
    certainty = np.abs(logits)
    starts = texts.offsets[:-1]
    least = np.maximum(np.minimum.reduceat(certainty, starts), 1e-6)
    log_margin = np.log1p(-np.exp(-least)) - np.add.reduceat(np.log1p(np.exp(-certainty)), starts)
    penalised = log_margin + np.log(np.add.reduceat(logits > 0, starts) + 1)
    return {"text": batch["text"], "score": penalised}


def main(pool: str, train_file: str, validation_file: str) -> None:
    clock = [time.monotonic()]
    start_ray(None)
    clock.append(time.monotonic())
    examples = ray.put(Examples.of(read_labels([train_file], ReadOptions())))
    validation = ray.put(read_labels([validation_file], ReadOptions()))
    f1, model = max(ray.get([train.remote(examples, validation, seed) for seed in range(10)]), key=lambda r: r[0])
    clock.append(time.monotonic())
    scored = ray.data.read_parquet(pool).map_batches(score, fn_args=[ray.put(model)], batch_size=512)
    texts = np.empty(0, object)
    scores = np.empty(0)
    for batch in scored.iter_batches(batch_size=50_000):
        texts = np.concatenate([texts, batch["text"]])
        scores = np.concatenate([scores, batch["score"]])
        best = np.argsort(scores)[:N]
        texts, scores = texts[best], scores[best]
    clock.append(time.monotonic())
    timings = dict(zip(("start", "train", "score"), np.diff(clock).tolist(), strict=True))
    print(json.dumps({"word_f1": f1, "selected": len(texts), "timings": timings}))


if __name__ == "__main__":
    main(*sys.argv[1:])
