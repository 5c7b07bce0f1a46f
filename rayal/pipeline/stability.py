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
    counts = Counter[str]()
    totals = Counter[str]()
    for domain, length in zip(domains, lengths, strict=True):
        counts[domain or NO_DOMAIN] += 1
        totals[domain or NO_DOMAIN] += length
    return {
        name: {"share": counts[name] / len(domains), "mean_length": totals[name] / counts[name]}
        for name in sorted(counts)
    }


def compare_replicas(trainer: Trainer, select: Callable[[Segmenter], Selection]) -> ReplicaBatches:
    """Select once with each replica, and say how the batches differ."""
    batches = []
    shares_by_batch = []
    for replica in range(trainer.settings.replicas):
        selection = select(trainer.scorer(replica))
        texts = selection.table["text"].to_pylist()
        batches.append(texts)
        shares_by_batch.append(by_domain(selection.domains, [len(text) for text in texts]))
    overlaps = [overlap(*pair) for pair in combinations(batches, 2)] or [1.0]
    domains = sorted({name for shares in shares_by_batch for name in shares})
    return {
        "mean_overlap": fmean(overlaps),
        "least_overlap": min(overlaps),
        "domains": {name: _range_of(name, shares_by_batch) for name in domains},
        "batches": shares_by_batch,
    }


def _range_of(domain: str, batches: Sequence[dict[str, DomainShare]]) -> DomainRange:
    shares = [batch[domain]["share"] if domain in batch else 0.0 for batch in batches]
    lengths = [batch[domain]["mean_length"] for batch in batches if domain in batch]
    return {"share": [min(shares), max(shares)], "mean_length": [min(lengths), max(lengths)]}
