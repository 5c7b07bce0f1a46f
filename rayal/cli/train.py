"""The `rayal train` command."""

from typing import Annotated, Any

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish


def train(
    *,
    train: options.Train,
    validation: options.Validation,
    out: Annotated[str, Option(metavar="MODEL", help="The model file to write.")],
    settings: Annotated[dict[str, Any], settings_of("train", "rayal.settings:Training")],
    reading: options.Reading,
    overwrite: options.Overwrite = False,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Train a segmenter."""
    segmenter = rayal.train(train, validation, out, overwrite=overwrite, compute=compute, **reading, **settings)
    finish(segmenter.training | {"path": out}, as_json, f"Wrote {out}")
