"""The `rayal verify` and `rayal gc` commands."""

from typing import Annotated

from typer import Exit, Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish
from rayal.wording import many


def verify(campaign: options.Campaign, as_json: options.Json = False) -> None:
    """Check every stored byte of a campaign against its hash."""
    result = rayal.Campaign(campaign).verify()
    finish(
        result, as_json, *result["problems"], f"Checked {result['checked']:,} files: {len(result['problems'])} damaged"
    )
    if not result["ok"]:
        raise Exit(1)


def gc(
    campaign: options.Campaign,
    older_than: Annotated[float, Option(metavar="DAYS", help="Keep what is newer.")] = 7,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Remove a campaign's old intermediate results. Never a label, a delivery, a batch or a model."""
    result = rayal.Campaign(campaign).gc(older_than=older_than, dry_run=dry_run)
    verb = "Would remove" if dry_run else "Removed"
    finish(result, as_json, f"{verb} {many(result['removed'], 'file')}, {result['bytes'] / 2**20:,.0f} MiB")
