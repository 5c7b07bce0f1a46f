"""The `rayal disputes` command."""

import shlex
from typing import Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish


def disputes(
    campaign: options.Campaign,
    out: Annotated[str, Option(metavar="FILE", help="A batch for the lead. Its extension gives its format.")],
    to: options.To = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write the sentences with a tied or unsure gap, with each person's answer, for the lead to settle."""
    result = rayal.Campaign(campaign).disputes(out, to=to, overwrite=overwrite)
    lines = [f"Wrote {result['disputes']:,} disputes to {out}"]
    if result["earlier"]:
        lines.append(f"{result['earlier']:,} are ties that release 0.1.0 gave to the latest answer, which is suggested")
    if result["disputes"]:
        lines.append(how_to_rule(campaign, out, to))
    finish(result, as_json, *lines)


def how_to_rule(campaign: str, out: str, to: str | None) -> str:
    if to == "html" or (not to and out.lower().endswith(".html")):
        command = shlex.join(["rayal", "revise", campaign])
        return f"Open it in a browser, rule on the rows and press Save. Then give the file that it saves to: {command}"
    return f"Answer them as you would a batch, then run: {shlex.join(['rayal', 'revise', campaign, out])}"
