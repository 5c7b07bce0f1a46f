"""The commands that correct labels: `audit`, `revise`, `undo`, `relabel` and `regime`."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

import rayal
from rayal.cli import options
from rayal.cli.team import how_to_rule
from rayal.cli.terminal import finish, table
from rayal.errors import InputError
from rayal.messages.wording import many


def audit(
    *,
    train: Annotated[list[str], Option(metavar="FILE", help="Labelled text to audit. May be repeated.")] = [],
    campaign: Annotated[str | None, Option(metavar="URL", help="A campaign to audit, in place of files.")] = None,
    out: Annotated[str, Option(metavar="FILE", help="A batch for the lead. Its extension gives its format.")],
    n: Annotated[int, Option("-n", help="The most labels to list.")] = 200,
    word: Annotated[
        str | None, Option(metavar="CUT", help="Only list the labels that cut this string in another way.")
    ] = None,
    model: Annotated[str | None, Option(help="The kind that judges. [default: the campaign's, or feedforward]")] = None,
    seed: Annotated[int | None, Option(help="[default: the campaign's, or 0]")] = None,
    device: Annotated[str | None, Option(metavar="cpu|cuda", help="[default: the campaign's, or cpu]")] = None,
    to: options.To = None,
    overwrite: options.Overwrite = False,
    reading: options.Reading,
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Write the labels that are likeliest to be wrong, as a batch for the lead to confirm or correct."""
    if bool(train) == (campaign is not None):
        raise InputError("Give either --train with files of labels, or --campaign.")
    run = partial(rayal.audit, train, **reading) if campaign is None else rayal.Campaign(campaign).audit
    result = run(
        out, n=n, word=word, model=model, seed=seed, device=device, to=to, overwrite=overwrite, compute=compute
    )
    cuts = [[cut, f"{count:,}"] for cut, count in result.get("cuts", {}).items()]
    lines = [table(["cut", "times"], cuts)] if cuts else []
    lines.append("Wrote {listed:,} of the {suspect:,} suspect labels, among {labels:,}, to {path}".format(**result))
    if result["listed"] and campaign is not None:
        lines.append(how_to_rule(campaign, out, to))
    finish(result, as_json, *lines)


def revise(
    campaign: options.CampaignArgument,
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="The revised labels, changed or not.")
    ] = None,
    word: Annotated[
        str | None, Option(metavar="CUT", help="In place of files: cut one string so in every label.")
    ] = None,
    guideline: Annotated[
        str | None,
        Option(metavar="NAME", help="A new name, or the current one to add to it. [default: only mend what differs]"),
    ] = None,
    dry_run: options.DryRun = False,
    *,
    reading: options.Reading,
    as_json: options.Json = False,
) -> None:
    """Mend labels, settle disputes, or record labels under a new guideline. Nothing is overwritten."""
    result = rayal.Campaign(campaign).revise(files, guideline, word=word, dry_run=dry_run, **reading)
    changed = f"{many(result['changed'], 'sentence')} changed, in {many(result['gaps_changed'], 'gap')}"
    lines = [f"{changed}; {result['unchanged']:,} unchanged, {result['rejected']:,} unknown"]
    rows = [[change["from"], change["to"], f"{change['count']:,}"] for change in result["commonest"]]
    if rows:
        lines.append(table(["from", "to", "times"], rows))
    if dry_run:
        lines.append("A dry run: nothing was stored")
    elif guideline and result["outdated"]:
        lines.append(f"{many(result['outdated'], 'label', 'follows')} an older guideline: see `rayal relabel`")
    finish(result, as_json, *lines)


def undo(
    campaign: options.CampaignArgument,
    revision: Annotated[int | None, Option(help="[default: the latest act]")] = None,
    as_json: options.Json = False,
) -> None:
    """Undo your latest revision, retraction or ruling."""
    result = rayal.Campaign(campaign).undo(revision)
    guideline = f". The guideline is {result['guideline']}" if result["revision"] else ""
    finish(result, as_json, f"Undid {result['undone']}{guideline}")


def relabel(
    campaign: options.CampaignArgument,
    n: Annotated[int, Option("-n", help="Sentences in the batch.")] = 1000,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Issue the old labels that the new guideline is likeliest to change."""
    result = rayal.Campaign(campaign).relabel(n, dry_run=dry_run)
    match result["status"]:
        case "selected":
            issued = many(result["issued"], "sentence")
            line = f"{issued}, of which about {result['expected_changes']:,.0f} should change"
            if not dry_run:
                line += f": {result['batch']}"
        case "finished":
            line = "No label on an older guideline is left to issue"
        case _:
            line = "busy: another process is working on this campaign"
    finish(result, as_json, line)


def regime(
    campaign: options.CampaignArgument,
    test: Annotated[list[str], Option(metavar="FILE", help="Labels from outside, to add to the test set.")] = [],
    *,
    reading: options.Reading,
    as_json: options.Json = False,
) -> None:
    """Fold both arms' labels into the common seed, and restart both arms."""
    result = rayal.Campaign(campaign).regime(test, **reading)
    seed = many(result["seed_sentences"], "seed sentence")
    tested = many(result["test_sentences"], "test sentence")
    finish(result, as_json, f"Regime {result['regime']}: {seed} and {tested}")
