"""The `rayal ingest` command."""

from typing import Annotated

from typer import Argument, Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish

_ALWAYS = ("accepted", "unchanged", "skipped", "rejected", "unanswered")


def ingest(
    campaign: options.Campaign,
    files: Annotated[list[str] | None, Argument(metavar="[FILE...]", help="[default: the inbox]")] = None,
    annotator: Annotated[str | None, Option(help="Who answered, where the rows do not say.")] = None,
    dry_run: options.DryRun = False,
    *,
    reading: options.Reading,
    as_json: options.Json = False,
) -> None:
    """Take in annotators' answers."""
    result = rayal.Campaign(campaign).ingest(files, annotator=annotator, dry_run=dry_run, **reading)
    counts = [f"{count:,} {key}" for key, count in result.items() if type(count) is int and (count or key in _ALWAYS)]
    finish(result, as_json, ", ".join(counts) + " (a dry run: nothing was stored)" * dry_run)
