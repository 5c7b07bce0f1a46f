"""The `rayal annotators` command."""

import shlex
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish, table

if TYPE_CHECKING:
    from rayal.campaign.answers.annotators import AnnotatorsResult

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
    "word_f1_with_others": ("F1 others", ".3f"),
    "word_f1_on_checks": ("F1 checks", ".3f"),
    "pay": ("pay", ",.2f"),
    "retracted": ("retracted", ","),
    "retracted_pay": ("their price", ",.2f"),
}
_ALWAYS = ("rows", "code_points", "corrections", "hours", "timed", "skips", "out")


def annotators(
    campaign: options.Campaign,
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
    people: Mapping[str, Mapping[str, object]] = result["annotators"]
    if people:
        shown = [key for key in _COLUMNS if key in _ALWAYS or _is_used(key, people)]
        rows = [
            [name or "(unsigned)", *("" if one[key] is None else format(one[key], _COLUMNS[key][1]) for key in shown)]
            for name, one in people.items()
        ]
        yield table(["annotator", *(_COLUMNS[key][0] for key in shown)], rows)
        if any(one["timed"] not in (None, 1) for one in people.values()):
            basis = "the timed ones" if result["cost_model"]["fitted_to"] else "assumed speeds"
            yield f"The hours of rows that were not timed are estimated from {basis}."
        if "pay" in shown and result["currency"]:
            yield f"Pay is in {result['currency']}."
    else:
        yield "Nobody has been given work yet."
    reasons = {name: reason for name, one in result["annotators"].items() if (reason := one["far_off"])}
    yield from far_off_lines(reasons, campaign)
    if result["path"]:
        yield f"Wrote {result['path']}"


def _is_used(key: str, people: Mapping[str, Mapping[str, object]]) -> bool:
    """A share of nothing is None, while an amount of nothing is 0."""
    is_share = key.startswith(("unchanged", "word_f1"))
    return any(one[key] is not None if is_share else one[key] for one in people.values())
