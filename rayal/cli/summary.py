"""The lines that set a batch's lengths and domains beside the pool's."""

import json
from collections.abc import Mapping
from typing import Any

from rayal.cli.terminal import harmless, table
from rayal.messages.wording import many

_TITLES = {"batch": "batch", "pool": "pool", "literal": "λ = 1, no guards"}
_MEASURES = {
    "sentences": "sentences",
    "mean_length": "mean code points",
    "median_length": "median",
    "p95_length": "95th percentile",
    "max_length": "longest",
}
_DOMAINS_SHOWN = 12


def profiles_table(profiles: Mapping[str, Mapping[str, Any]]) -> str:
    """Set the lengths and domains of each profile side by side."""
    shown = {title: profiles[name] for name, title in _TITLES.items() if name in profiles}
    rows = [[label, *(f"{profile[key]:,.0f}" for profile in shown.values())] for key, label in _MEASURES.items()]
    for domain in list(profiles["pool"]["domains"])[:_DOMAINS_SHOWN]:
        shares = (profile["domains"].get(domain, 0) / max(profile["sentences"], 1) for profile in shown.values())
        rows.append([domain[:30], *(f"{share:.1%}" for share in shares)])
    return table(["", *shown], rows)


def counts_line(counts: Mapping[str, int]) -> str:
    """List the counts that are not zero, each with its reason."""
    return ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in counts.items() if count) or "none"


def examples_lines(examples: Mapping[str, list[str]]) -> list[str]:
    """Show each example of what a guard dropped on one line, with nothing in it that a terminal would obey."""
    return [
        f"  {reason.replace('_', ' ')}: {harmless(json.dumps(text, ensure_ascii=False))}"
        for reason, texts in examples.items()
        for text in texts
    ]


def replicas_lines(found: Mapping[str, Any]) -> list[str]:
    """Say how far the replicas' batches differ."""
    rows = [
        [name, "{:.1%} to {:.1%}".format(*one["share"]), "{:.0f} to {:.0f}".format(*one["mean_length"])]
        for name, one in found["domains"].items()
    ]
    shared = "Two replicas' batches share {mean_overlap:.0%} on average, and {least_overlap:.0%} at least"
    return [shared.format(**found), table(["", "share", "mean code points"], rows[:_DOMAINS_SHOWN]), ""]


def batch_lines(manifest: Mapping[str, Any], with_table: bool) -> list[str]:
    """Say what a selection left out, and what it wrote."""
    penalty = (
        manifest["settings"]["strategy"]
        if manifest["length_penalty"] is None
        else f"λ = {manifest['length_penalty']:g}"
    )
    if manifest.get("length_bands"):
        penalty = "the best of each band of lengths"
    seconds = manifest["timings"]["total"]
    return [
        *(["", profiles_table(manifest["profiles"]), ""] if with_table else []),
        *(replicas_lines(manifest["replica_batches"]) if "replica_batches" in manifest else []),
        f"Left out: {counts_line(manifest['left_out'])}",
        *examples_lines(manifest.get("left_out_examples", {})),
        f"Wrote {many(manifest['selected'], 'sentence')} to {manifest['batch']} ({penalty}, {seconds:.0f} s)",
    ]
