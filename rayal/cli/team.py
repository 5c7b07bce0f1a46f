"""The commands that lead a team: `serve`, `annotators`, `disputes` and `retract`."""

import os
import shlex
import stat
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish, table
from rayal.messages.wording import many

if TYPE_CHECKING:
    from rayal.annotate.launch import ServeResult
    from rayal.campaign.team.annotators import AnnotatorsResult


_COLUMNS = {
    "rows": ("rows", ","),
    "code_points": ("code points", ","),
    "corrections": ("corrections", ","),
    "hours": ("hours", ",.2f"),
    "timed": ("timed", ".0%"),
    "skips": ("skips", ","),
    "out": ("out", ","),
    "comments": ("comments", ","),
    "unchanged": ("unchanged", ".0%"),
    "overlooked": ("overlooked", ".0%"),
    "word_f1_with_others": ("F1 others", ".3f"),
    "word_f1_on_checks": ("F1 checks", ".3f"),
    "pay": ("pay", ",.2f"),
    "retracted": ("retracted", ","),
    "retracted_pay": ("their price", ",.2f"),
}
_ALWAYS = ("rows", "code_points", "corrections", "hours", "timed", "skips", "out")


def serve(
    campaign: options.CampaignArgument,
    port: Annotated[int, Option(metavar="N", help="The port to listen on. 0 takes any free one.")] = 8377,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="The address that annotators open, as behind a proxy.")
    ] = None,
    new_link: Annotated[
        str | None, Option(metavar="NAME", help="Only replace this person's link, and print it. The lead is :lead.")
    ] = None,
    *,
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Serve the annotator's page to the team, print each person's link, and run the rounds."""

    def announce(result: "ServeResult") -> None:
        lines = [f"Serving {campaign} at {result['url']} until you press Ctrl-C.", *_links(result)]
        if kept := [name for name, link in _by_name(result).items() if not link]:
            lines.append(f"The links that were printed before still work: {', '.join(kept)}.")
        lines.append(f"A link is shown only once. To replace one, run: rayal serve {campaign} --new-link NAME")
        finish(result, as_json, *lines)
        sys.stdout.flush()

    # A terminal, a program and a person's own file can be trusted with secrets, but not a service manager's log.
    is_private = sys.stdout.isatty() or (as_json and not stat.S_ISSOCK(os.fstat(sys.stdout.fileno()).st_mode))
    result = rayal.Campaign(campaign).serve(
        port=port, host=host, url=url, new_link=new_link, on_ready=announce if is_private else None, compute=compute
    )
    if new_link is not None:
        finish(result, as_json, *_links(result), "Any earlier link of theirs no longer works.")


def _by_name(result: "ServeResult") -> dict[str, str | None]:
    return result["links"] | {":lead": result["lead"]}


def _links(result: "ServeResult") -> Iterator[str]:
    return (f"{name}  {link}" for name, link in _by_name(result).items() if link)


def annotators(
    campaign: options.CampaignArgument,
    out: Annotated[
        str | None, Option(metavar="SHEET", help="Also write a table. Its extension gives its format.")
    ] = None,
    to: options.To = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Show each annotator's work, agreement and pay."""
    result = rayal.Campaign(campaign).annotators(out, to=to, overwrite=overwrite)
    finish(result, as_json, *_lines(result, campaign))


def far_off_lines(reasons: Mapping[str, str], campaign: str) -> Iterator[str]:
    for name, reason in reasons.items():
        yield f"{name} is far off: {reason}."
        command = shlex.join(["rayal", "retract", campaign, "--annotator", name, "--dry-run"])
        yield f"  To see what taking their work out would change: {command}"


def _lines(result: "AnnotatorsResult", campaign: str) -> Iterator[str]:
    if result["annotators"]:
        yield from _people_lines(result)
    else:
        yield "Nobody has been given work yet."
    reasons = {name: person["far_off"] for name, person in result["annotators"].items() if person["far_off"]}
    yield from far_off_lines(reasons, campaign)
    if result["path"]:
        yield f"Wrote {result['path']}"


def _people_lines(result: "AnnotatorsResult") -> Iterator[str]:
    people: Mapping[str, Mapping[str, object]] = result["annotators"]
    keys = [key for key in _COLUMNS if key in _ALWAYS or _is_used(key, people)]
    titles = [_COLUMNS[key][0] for key in keys]
    rows = [[name or "(unsigned)", *(_cell(person, key) for key in keys)] for name, person in people.items()]
    yield table(["annotator", *titles], rows)
    if any(person["timed"] not in (None, 1) for person in people.values()):
        basis = "the timed ones" if result["cost_model"]["fitted_to"] else "assumed speeds"
        yield f"The hours of rows that were not timed are estimated from {basis}."
    if "pay" in keys and result["currency"]:
        yield f"Pay is in {result['currency']}."


def _cell(person: Mapping[str, object], key: str) -> str:
    _, form = _COLUMNS[key]
    return "" if person[key] is None else format(person[key], form)


def _is_used(key: str, people: Mapping[str, Mapping[str, object]]) -> bool:
    """Say whether anybody has a figure in this column. A share of 0 is a figure, but an amount of 0 is not."""
    figures = [person[key] for person in people.values()]
    if key.startswith(("unchanged", "overlooked", "word_f1")):
        return any(figure is not None for figure in figures)
    return any(figures)


def disputes(
    campaign: options.CampaignArgument,
    out: Annotated[str, Option(metavar="FILE", help="A batch for the lead. Its extension gives its format.")],
    to: options.To = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write the sentences with a tied or unsure gap, with each person's answer, for the lead to settle."""
    result = rayal.Campaign(campaign).disputes(out, to=to, overwrite=overwrite)
    lines = [f"Wrote {many(result['disputes'], 'dispute')} to {out}"]
    if result["disputes"]:
        lines.append(how_to_rule(campaign, out, to))
    finish(result, as_json, *lines)


def how_to_rule(campaign: str, out: str, to: str | None) -> str:
    if to == "html" or (not to and out.lower().endswith(".html")):
        command = shlex.join(["rayal", "revise", campaign])
        return f"Open it in a browser, rule on the rows and press Save. Then give the file that it saves to: {command}"
    return f"Answer them as you would a batch, then run: {shlex.join(['rayal', 'revise', campaign, out])}"


def retract(
    campaign: options.CampaignArgument,
    annotator: Annotated[
        str | None, Option(metavar="NAME", help="All of this person's answers, later ones too.")
    ] = None,
    delivery: Annotated[str | None, Option(metavar="NUMBER|FILE", help="One delivery that `history` lists.")] = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Take out a person's answers or a delivery's, and offer the emptied sentences to others."""
    result = rayal.Campaign(campaign).retract(annotator, delivery=delivery, dry_run=dry_run)
    changes = (
        f"{many(result['answers'], 'answer')}: {many(result['changed'], 'label', 'changes')}, "
        f"{result['emptied']:,} emptied, and {many(result['issued'], 'sentence')} for others"
    )
    if dry_run:
        lines = [f"This would take out {changes}", "A dry run: nothing was stored"]
    elif result["retraction"]:
        lines = [f"Took out {changes}", "`rayal undo` takes this back"]
    else:
        lines = ["That was retracted already"]
    files = list(result["shares"].values()) or list(filter(None, [result["batch"]]))
    finish(result, as_json, *lines, *(f"Send out {file}" for file in files))
