"""The `rayal report` command."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish, table
from rayal.stats.wording import UNKNOWN, is_telling, share

_UNITS = {"sentences": "items", "code_points": "text", "corrections": "corrections", "hours": "time", "money": "money"}


def report(
    campaign: options.Campaign,
    out: Annotated[str | None, Option(metavar="FILE.html", help="The page. An earlier one is replaced.")] = None,
    half_samples: Annotated[int | None, Option(help="In place of the setting. 0 trains nothing.")] = None,
    seed: options.OtherSeed = None,
    *,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Say how accurate the model is, what was spent and saved, and whether to go on."""
    facts = rayal.Campaign(campaign).report(out, half_samples=half_samples, seed=seed, compute=compute)
    finish(facts, as_json, *_lines(facts), *[f"Wrote {out}"] * bool(out))


def _lines(facts: Mapping[str, Any]) -> Iterator[str]:
    for one in facts["summary"].values():
        yield f"{one['question']} {one['answer']}."
        yield _indented(one["detail"])
    yield "Does choosing sentences save anything?"
    yield _indented(f"{facts['verdict']['sentence']} {facts['net_saving'] or ''}")
    if shown := [(name, facts["gains"][unit]["sure"]) for unit, name in _UNITS.items() if unit in facts["gains"]]:
        cells = [
            [name, *(map(share, (one["median"], one["low"], one["high"])) if is_telling(one) else (UNKNOWN, "", ""))]
            for name, one in shown
        ]
        yield textwrap.indent(table(["saved in", "about", "at least", "at most"], cells), "  ")
    yield from (f"Warning: {warning}" for warning in facts["warnings"])


def _indented(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="  ")
