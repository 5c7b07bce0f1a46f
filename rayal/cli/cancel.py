"""The `rayal cancel` and `rayal release` commands."""

from typing import Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish


def cancel(
    campaign: options.Campaign,
    number: Annotated[int | None, Option("--round", help="[default: the latest]")] = None,
    relabel: Annotated[int | None, Option(metavar="BATCH", help="Cancel this relabel batch instead.")] = None,
    as_json: options.Json = False,
) -> None:
    """Stop waiting for a batch. Late answers still count."""
    result = rayal.Campaign(campaign).cancel(number, relabel=relabel)
    batch = f"round {result['round']}" if relabel is None else f"relabel batch {relabel}"
    finish(result, as_json, f"Cancelled the {result['cancelled']:,} unanswered sentences of {batch}")


def release(
    campaign: options.Campaign,
    number: Annotated[int | None, Option("--round", help="[default: every round]")] = None,
    skipped: Annotated[bool, Option("--skipped", help="Release the skipped sentences too.")] = False,
    as_json: options.Json = False,
) -> None:
    """Let cancelled sentences be issued again."""
    result = rayal.Campaign(campaign).release(number, skipped=skipped)
    finish(result, as_json, "Released {released:,} sentences".format(**result))
