"""The commands that look after a campaign: `history`, `reevaluate`, `what-if`, `verify` and `gc`."""

from typing import Annotated

from typer import Exit, Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish, table
from rayal.messages.wording import many

ModelFlag = Annotated[str | None, Option(help="Use this kind of model instead.")]


def verify(campaign: options.CampaignArgument, as_json: options.Json = False) -> None:
    """Check every stored byte of a campaign against its hash."""
    result = rayal.Campaign(campaign).verify()
    finish(
        result,
        as_json,
        *result["problems"],
        f"Checked {many(result['checked'], 'file')}: {len(result['problems'])} damaged",
    )
    if not result["ok"]:
        raise Exit(1)


def gc(
    campaign: options.CampaignArgument,
    older_than: Annotated[float, Option(metavar="DAYS", help="Keep what is newer.")] = 7,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Remove a campaign's old intermediate results. Never a label, a delivery, a batch or a model."""
    result = rayal.Campaign(campaign).gc(older_than=older_than, dry_run=dry_run)
    verb = "Would remove" if dry_run else "Removed"
    finish(result, as_json, f"{verb} {many(result['removed'], 'file')}, {result['bytes'] / 2**20:,.0f} MiB")


def history(campaign: options.CampaignArgument, as_json: options.Json = False) -> None:
    """List a campaign's commits."""
    result = rayal.Campaign(campaign).history()
    finish(result, as_json, *("{commit:>5}  {time}  {type:<11} {summary}".format(**row) for row in result["commits"]))


def reevaluate(
    campaign: options.CampaignArgument,
    model: ModelFlag = None,
    todays_labels: Annotated[bool, Option("--todays-labels", help="With revisions, and today's test set.")] = False,
    seed: options.OtherSeed = None,
    *,
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Evaluate every past round under another model: do the old selections help it?"""
    result = rayal.Campaign(campaign).reevaluate(model, todays_labels=todays_labels, seed=seed, compute=compute)
    rows = [
        [str(row["round"]), row["test"][:6]]
        + [
            f"{row[arm]['word_f1']:.4f} at {row[arm]['sentences']:,}" if arm in row else ""
            for arm in ("active", "passive")
        ]
        for row in result["evaluations"]
    ]
    finish(
        result,
        as_json,
        f"Test word F1 of {result['model']}",
        table(["after round", "test set", "active", "passive"], rows),
    )


def what_if(
    campaign: options.CampaignArgument,
    number: Annotated[int | None, Option("--round", help="[default: the latest]")] = None,
    model: ModelFlag = None,
    same_labels: Annotated[bool, Option("--same-labels", help="Use the labels as they were then.")] = False,
    seed: options.OtherSeed = None,
    *,
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Select a past round again under today's labels, and compare with what was bought. Nothing is issued."""
    result = rayal.Campaign(campaign).what_if(number, model=model, same_labels=same_labels, seed=seed, compute=compute)
    sides = (result["bought"], result["what_if"])
    rows = [[name, *(f"{side.get(name, {'share': 0})['share']:.1%}" for side in sides)] for name in sides[0] | sides[1]]
    note = " (the pool has changed since)" if result["pool_changed"] else ""
    finish(
        result,
        as_json,
        f"{result['overlap']:.1%} of the batch is the same{note}",
        table(["", "bought", "what if"], rows),
    )
