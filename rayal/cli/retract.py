"""The `rayal retract` command."""

from typing import Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish

_CHANGES = (
    "{answers:,} answers: {changed:,} labels change, {emptied:,} are emptied, and {issued:,} sentences go to others"
)


def retract(
    campaign: options.Campaign,
    annotator: Annotated[
        str | None, Option(metavar="NAME", help="All of this person's answers, later ones too.")
    ] = None,
    delivery: Annotated[str | None, Option(metavar="NUMBER|FILE", help="One delivery that `history` lists.")] = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Take out a person's answers or a delivery's, and offer the emptied sentences to others."""
    result = rayal.Campaign(campaign).retract(annotator, delivery=delivery, dry_run=dry_run)
    if dry_run:
        lines = [f"This would take out {_CHANGES.format(**result)}", "A dry run: nothing was stored"]
    elif result["retraction"]:
        lines = [f"Took out {_CHANGES.format(**result)}", "`rayal undo` takes this back"]
    else:
        lines = ["That was retracted already"]
    files = list(result["shares"].values()) or list(filter(None, [result["batch"]]))
    finish(result, as_json, *lines, *(f"Send out {file}" for file in files))
