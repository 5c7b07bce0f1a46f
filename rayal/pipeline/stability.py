"""Measures how much a batch depends on which replica scored it."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations
from statistics import fmean

from rayal.models.segmenter import Segmenter
from rayal.pipeline.facts import DomainRange, DomainShare, ReplicaBatches
from rayal.pipeline.replicas import Trainer
from rayal.pipeline.selection import Selection
from rayal.pool.rows import NO_DOMAIN


def overlap(first: Sequence[str], second: Sequence[str]) -> float:
    """Return the share of the longer list that is in both."""
    return len({*first} & {*second}) / max(len(first), len(second), 1)


def by_domain(domains: Sequence[str | None], lengths: Sequence[int]) -> dict[str, DomainShare]:
    """Return each domain's share of the sentences, and their mean length in code points."""
    counts, totals = Counter[str](), Counter[str]()
    for domain, length in zip(domains, lengths, strict=True):
        counts[domain or NO_DOMAIN] += 1
        totals[domain or NO_DOMAIN] += length
    return {
        name: {"share": counts[name] / len(domains), "mean_length": totals[name] / counts[name]}
        for name in sorted(counts)
    }


def compare_replicas(trainer: Trainer, select: Callable[[Segmenter], Selection]) -> ReplicaBatches:
    """Select once with each replica, and say how the batches differ."""
    batches, described = [], []
    for replica in range(trainer.settings.replicas):
        selection = select(trainer.scorer(replica))
        batches.append(selection.table["text"].to_pylist())
        described.append(by_domain(selection.domains, [len(text) for text in batches[-1]]))
    shared = [overlap(*pair) for pair in combinations(batches, 2)] or [1.0]
    ranges: dict[str, DomainRange] = {}
    for name in sorted({name for batch in described for name in batch}):
        shares = [batch[name]["share"] if name in batch else 0.0 for batch in described]
        lengths = [batch[name]["mean_length"] for batch in described if name in batch]
        ranges[name] = {"share": [min(shares), max(shares)], "mean_length": [min(lengths), max(lengths)]}
    return {"mean_overlap": fmean(shared), "least_overlap": min(shared), "domains": ranges, "batches": described}
