"""The `rayal report` command."""

from typing import Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish


def report(
    campaign: options.Campaign,
    out: Annotated[str | None, Option(metavar="FILE.html", help="The page. An earlier one is replaced.")] = None,
    half_samples: Annotated[int | None, Option(help="In place of the setting. 0 trains nothing.")] = None,
    seed: options.OtherSeed = None,
    *,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Say whether choosing sentences is saving money, and when to stop."""
    facts = rayal.Campaign(campaign).report(out, half_samples=half_samples, seed=seed, compute=compute)
    go_on = "If you go on" if facts["status"] == "finished" else "Go on"
    advice = facts["advice"] and f"{'Stop' if facts['advice']['stop'] else go_on}: {facts['advice']['reason']}."
    finish(facts, as_json, *filter(None, [facts["verdict"]["sentence"], advice, out and f"Wrote {out}"]))
