"""The `rayal train` command."""

from typing import Annotated, Any

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish


def train(
    *,
    train: options.WeightedTrain = [],
    validation: options.Validation = [],
    words: options.Words = [],
    campaign: Annotated[
        str | None, Option(metavar="URL", help="Learn from every label of this campaign, to make the model to ship.")
    ] = None,
    out: Annotated[str, Option(metavar="MODEL", help="The model file to write.")],
    settings: Annotated[dict[str, Any], settings_of("train", "rayal.settings:Training")],
    reading: options.Reading,
    overwrite: options.Overwrite = False,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Train a segmenter."""
    segmenter = rayal.train(
        train,
        validation,
        out,
        words=words,
        campaign=campaign,
        overwrite=overwrite,
        compute=compute,
        **reading,
        **settings,
    )
    finish(segmenter.training | {"path": out}, as_json, f"Wrote {out}")
