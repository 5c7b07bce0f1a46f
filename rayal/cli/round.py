"""The `rayal round` command."""

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish

_SAYS = {
    "selected": "selected: round {round} has {issued:,} sentences to label, in {batch}",
    "waiting": "waiting: {pending:,} sentences are still out. `rayal export --set pending` writes them",
    "busy": "busy: another process is working on this campaign",
    "finished": "finished: {reason}",
}


def run_round(
    campaign: options.Campaign,
    seed: options.OtherSeed = None,
    *,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Take in the inbox, and select the next batch when it is due. Safe to run at any time."""
    result = rayal.Campaign(campaign).round(seed=seed, compute=compute)
    shares = [f"  {name}: {url}" for name, url in result["shares"].items() if result["status"] == "selected"]
    finish(result, as_json, _SAYS[result["status"]].format(**result), *shares)
