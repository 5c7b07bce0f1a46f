"""Time one core's scoring, beside ICU's break iterator and its own ceiling. This needs `pip install -e '.[peers]'`."""

import statistics
import time
from collections.abc import Callable

import numpy as np
from measure import corpora

import rayal
from rayal.compiled import aligned
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.models.features import feature_rows
from rayal.models.feedforward import fused
from rayal.models.network import FeedForward
from rayal.runtime.weights import EMBEDDING, UNITS, WINDOW
from rayal.stats.margin import margins
from rayal.text.packed import Packed, Utf8, decode


def icu_breaks(texts: list[str]) -> list[list[int]]:
    import icu  # from the peers extra

    breaker = icu.BreakIterator.createWordInstance(icu.Locale("th"))
    breaks = []
    for text in texts:
        breaker.setText(text)
        breaks.append([0, *breaker])
    return breaks


def score(model: FeedForward, utf8: Utf8) -> None:
    packed, _ = decode(utf8)
    margins(model.logits(packed), packed.offsets)


def ceiling(model: FeedForward, packed: Packed) -> Callable[[], None]:
    """Do nothing but the table lookups and the hidden layer's products."""
    rows = feature_rows(packed, model.lexicon.shapes(packed), len(model.table))
    scales = np.ones(rows.shape, np.float32)
    positions = np.zeros((len(rows) + WINDOW, EMBEDDING), np.float32)
    windows = np.flatnonzero(packed.decisions())
    table = aligned(model.table)
    sums = np.empty((len(windows), UNITS), np.float32)

    def work() -> None:
        fused.embed(table, rows, scales, positions, rows.shape[1])
        fused.hidden_sums(positions, windows, model.hidden, model.hidden_bias, sums)

    return work


def main() -> None:
    best = corpora() / "best"
    model = rayal.train(
        best / "seed.txt", best / "validation.txt", replicas=1, compute=rayal.Compute(inline=True)
    ).model
    texts = [sentence.text for sentence in read_labels([str(best / "test.txt")], ReadOptions())]
    utf8 = Utf8.of(texts)
    size = sum(map(len, texts))
    works = {
        "rayal": lambda: score(model, utf8),
        "ICU": lambda: icu_breaks(texts),
        "ceiling": ceiling(model, Packed.of(texts)),
    }
    seconds: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(100):  # in turn, so that a busy moment slows all three
        for name, work in works.items():
            started = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - started)
    rates = {name: size / statistics.median(times) / 1e6 for name, times in seconds.items()}
    print("Million code points a second:", ", ".join(f"{name} {rate:.1f}" for name, rate in rates.items()))
    print(f"{rates['rayal'] / rates['ICU']:.1f} times ICU, and {rates['rayal'] / rates['ceiling']:.0%} of the ceiling")


if __name__ == "__main__":
    main()
