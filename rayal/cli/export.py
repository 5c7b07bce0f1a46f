"""The `rayal export` command."""

from typing import Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish


def export(
    campaign: options.Campaign,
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
    what = "the model (test word F1 {word_f1:.4f})" if "arm" in result else "{sentences:,} sentences"
    finish(result, as_json, f"Wrote {what.format(**result)} to {out}")
