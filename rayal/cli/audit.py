"""The `rayal audit` command."""

from functools import partial
from typing import Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.disputes import how_to_rule
from rayal.cli.terminal import finish, table
from rayal.errors import InputError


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
    compute: options.Compute,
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
    lines = [table(["cut", "times"], cuts)] * bool(cuts)
    lines.append("Wrote {listed:,} of the {suspect:,} suspect labels, among {labels:,}, to {path}".format(**result))
    if result["listed"] and campaign is not None:
        lines.append(how_to_rule(campaign, out, to))
    finish(result, as_json, *lines)
