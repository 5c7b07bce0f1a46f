"""The lines that set a batch's lengths and domains beside the pool's."""

import json
from collections.abc import Mapping
from typing import Any

from rayal.cli.terminal import harmless, table
from rayal.messages.wording import many

_TITLES = {"batch": "batch", "pool": "pool", "added": "added now", "literal": "λ = 1, no guards"}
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
    widest = profiles["pool"] if "pool" in profiles else profiles["added"]
    for domain in list(widest["domains"])[:_DOMAINS_SHOWN]:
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


def replicas_lines(comparison: Mapping[str, Any]) -> list[str]:
    """Say how far the replicas' batches differ."""
    rows = [
        [name, "{:.1%} to {:.1%}".format(*ranges["share"]), "{:.0f} to {:.0f}".format(*ranges["mean_length"])]
        for name, ranges in comparison["domains"].items()
    ]
    shared = "Two replicas' batches share {mean_overlap:.0%} on average, and {least_overlap:.0%} at least"
    return [shared.format(**comparison), table(["", "share", "mean code points"], rows[:_DOMAINS_SHOWN]), ""]


def batch_lines(manifest: Mapping[str, Any], with_table: bool) -> list[str]:
    """Say what a selection left out, and what it wrote."""
    lines = []
    if with_table:
        lines += ["", profiles_table(manifest["profiles"]), ""]
    if "replica_batches" in manifest:
        lines += replicas_lines(manifest["replica_batches"])
    lines.append(f"Left out: {counts_line(manifest['left_out'])}")
    lines += examples_lines(manifest.get("left_out_examples", {}))
    sentences = many(manifest["selected"], "sentence")
    seconds = manifest["timings"]["total"]
    lines.append(f"Wrote {sentences} to {manifest['batch']} ({_method(manifest)}, {seconds:.0f} s)")
    return lines


def _method(manifest: Mapping[str, Any]) -> str:
    """Name the way in which the sentences were ranked."""
    if manifest.get("length_bands"):
        return "the best of each band of lengths"
    if manifest["length_penalty"] is None:
        return str(manifest["settings"]["strategy"])
    return f"λ = {manifest['length_penalty']:g}"
