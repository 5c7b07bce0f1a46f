"""The commands that run a campaign: `init`, `round`, `ingest`, `report`, `export`, `cancel` and `release`."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish, show_details, table
from rayal.messages.progress import duration
from rayal.messages.wording import many
from rayal.stats.accuracy import in_words
from rayal.stats.wording import UNKNOWN, is_telling, share

if TYPE_CHECKING:
    from rayal.campaign.rounds.round import RoundResult

_ALWAYS = ("accepted", "unchanged", "skipped", "rejected", "unanswered")


_UNITS = {"sentences": "items", "code_points": "text", "corrections": "corrections", "hours": "time", "money": "money"}


def init(
    campaign: options.CampaignArgument,
    *,
    pool: options.PoolFlag,
    train: options.Train = [],
    validation: options.Validation = [],
    test: options.Test = [],
    words: options.WordsFlag = [],
    base: options.Base = None,
    settings: Annotated[dict[str, Any], settings_of("init", "rayal.campaign.settings:CampaignSettings")],
    reading: options.Reading,
    as_json: options.Json = False,
) -> None:
    """Start a campaign. It buys any set of labels that is not given.

    Its other settings are in CAMPAIGN/campaign.toml.
    """
    result = rayal.Campaign.init(
        campaign,
        pool=pool,
        train=train,
        validation=validation,
        test=test,
        words=words,
        base=base,
        **reading,
        **settings,
    )
    command = "serve" if settings.get("team") else "round"
    next_step = f"The settings are in {result['campaign']}/campaign.toml. Next, run: rayal {command} {campaign}"
    finish(result, as_json, *_init_lines(result), next_step)


def _init_lines(result: Mapping[str, Any]) -> Iterator[str]:
    for part in ("seed", "validation", "test"):
        if size := result[f"{part}_sentences"]:
            yield f"Copied in {many(size, part + ' sentence')}."
    if result["partial"]:
        yield "The rounds will ask about stretches of a few words, and not about whole rows."
    cost = result["first_batch"]
    money = f", and cost about {cost['money']:,.2f}" if cost["money"] else ""
    yield (
        f"The first batch will have about {many(cost['sentences'], 'row')} and {cost['code_points']:,} code points. "
        f"It should take about {duration(3600 * cost['hours'])} of work{money}."
    )


def run_round(
    campaign: options.CampaignArgument,
    word: Annotated[
        list[str], Option(metavar="TEXT", help="Also ask about a few pool rows that hold this. May be repeated.")
    ] = [],
    seed: options.OtherSeed = None,
    *,
    compute: options.ComputeFlags,
    verbose: options.Verbose = False,
    as_json: options.Json = False,
) -> None:
    """Take in the inbox, and select the next batch when it is due. Safe to run at any time."""
    show_details(verbose)
    result = rayal.Campaign(campaign).round(word=word, seed=seed, compute=compute)
    finish(result, as_json, *_round_lines(campaign, result))


def _round_lines(campaign: str, result: "RoundResult") -> list[str]:
    """Say where the campaign stands, and what to do next. Scripts go by the first word, which is the status."""
    send_back = f"put the answers in {campaign.rstrip('/')}/inbox, and run: rayal round {campaign}"
    match result["status"]:
        case "selected":
            batch = f"round {result['round']}" if result["round"] else "the first batch"
            return [
                f"selected: {batch} has {many(result['issued'], 'sentence')} to label, in {result['batch']}",
                *(f"  {name}: {url}" for name, url in result["shares"].items()),
                f"Next, have them labelled, {send_back}",
            ]
        case "waiting":
            return [
                f"waiting: {many(result['pending'], 'sentence', 'is')} still out",
                f"Next, {send_back}",
                "To send them out again, use `rayal export --set pending`. To stop waiting, use `rayal cancel`.",
            ]
        case "finished":
            return [
                f"finished: {result['reason']}",
                f"Next, write the model: rayal train --campaign {campaign} --out model.safetensors",
            ]
        case "busy":
            return ["busy: another process is working on this campaign. Try again later"]


def ingest(
    campaign: options.CampaignArgument,
    files: Annotated[list[str] | None, Argument(metavar="[FILE...]", help="[default: the inbox]")] = None,
    annotator: Annotated[str | None, Option(help="Who answered, where the rows do not say.")] = None,
    add: Annotated[bool, Option("--add", help="The files are your own labels, of sentences never issued.")] = False,
    dry_run: options.DryRun = False,
    *,
    reading: options.Reading,
    as_json: options.Json = False,
) -> None:
    """Take in annotators' answers, or add labels of your own."""
    result = rayal.Campaign(campaign).ingest(files, annotator=annotator, add=add, dry_run=dry_run, **reading)
    counts = [f"{count:,} {key}" for key, count in result.items() if type(count) is int and (count or key in _ALWAYS)]
    note = " (a dry run: nothing was stored)" if dry_run else ""
    finish(result, as_json, ", ".join(counts) + note)


def report(
    campaign: options.CampaignArgument,
    out: Annotated[str | None, Option(metavar="FILE.html", help="The page. An earlier one is replaced.")] = None,
    half_samples: Annotated[int | None, Option(help="In place of the setting. 0 trains nothing.")] = None,
    seed: options.OtherSeed = None,
    *,
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Say how accurate the model is, what was spent and saved, and whether to go on."""
    facts = rayal.Campaign(campaign).report(out, half_samples=half_samples, seed=seed, compute=compute)
    lines = list(_report_lines(facts))
    if out:
        lines.append(f"Wrote {out}")
    finish(facts, as_json, *lines)


def _report_lines(facts: Mapping[str, Any]) -> Iterator[str]:
    for topic in facts["summary"].values():
        yield f"{topic['question']} {topic['answer']}."
        yield _indented(topic["detail"])
    yield "Does choosing sentences save anything?"
    yield _indented(f"{facts['verdict']['sentence']} {facts['net_saving'] or ''}")
    gains = facts["gains"]
    savings = [[name, *_saving_cells(gains[unit]["sure"])] for unit, name in _UNITS.items() if unit in gains]
    if savings:
        yield textwrap.indent(table(["saved in", "about", "at least", "at most"], savings), "  ")
    for warning in facts["warnings"]:
        yield f"Warning: {warning}"


def _saving_cells(gain: Mapping[str, Any]) -> list[str]:
    if not is_telling(gain):
        return [UNKNOWN, "", ""]
    return [share(gain["median"]), share(gain["low"]), share(gain["high"])]


def _indented(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="  ")


def export(
    campaign: options.CampaignArgument,
    out: Annotated[str, Option(metavar="FILE", help="Labels in any format, or NAME.safetensors for the model.")],
    arm: Annotated[str | None, Option(help="active or passive. [default: both]")] = None,
    as_of: Annotated[int | None, Option(metavar="ROUND", help="As things stood at the end of this round.")] = None,
    commit: Annotated[int | None, Option(help="As of this commit in `rayal history`.")] = None,
    which: Annotated[
        str,
        Option(
            "--set", help="training (seed and bought), bought, seed, validation, test, answers (by person) or pending."
        ),
    ] = "training",
    batch: Annotated[int | None, Option(metavar="ROUND", help="Write this round's batch again.")] = None,
    to: options.To = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write a campaign's labels, its model, or a batch."""
    result = rayal.Campaign(campaign).export(
        out, arm=arm, as_of=as_of, commit=commit, set=which, batch=batch, to=to, overwrite=overwrite
    )
    if "arm" in result:
        finish(result, as_json, f"Wrote the model to {out}: {in_words(result['accuracy'])}")
    else:
        finish(result, as_json, f"Wrote {many(result.get('sentences', 0), 'sentence')} to {out}")


def cancel(
    campaign: options.CampaignArgument,
    number: Annotated[int | None, Option("--round", help="[default: the latest]")] = None,
    relabel: Annotated[int | None, Option(metavar="BATCH", help="Cancel this relabel batch instead.")] = None,
    as_json: options.Json = False,
) -> None:
    """Stop waiting for a batch. Late answers still count."""
    result = rayal.Campaign(campaign).cancel(number, relabel=relabel)
    batch = f"round {result['round']}" if relabel is None else f"relabel batch {relabel}"
    finish(result, as_json, f"Cancelled {many(result['cancelled'], 'unanswered sentence')} of {batch}")


def release(
    campaign: options.CampaignArgument,
    number: Annotated[int | None, Option("--round", help="[default: every round]")] = None,
    skipped: Annotated[bool, Option("--skipped", help="Release the skipped sentences too.")] = False,
    as_json: options.Json = False,
) -> None:
    """Let cancelled sentences be issued again."""
    result = rayal.Campaign(campaign).release(number, skipped=skipped)
    finish(result, as_json, f"Released {many(result['released'], 'sentence')}")
