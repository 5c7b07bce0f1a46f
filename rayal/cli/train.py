"""`rayal train`."""

from typing import Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish


def train(
    *,
    train: options.Train,
    validation: options.Validation,
    out: Annotated[str, Option(metavar="MODEL", help="The model file to write.")],
    replicas: options.Replicas = 10,
    label_format: options.LabelFormat = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    cpus: options.Cpus = None,
    address: options.Address = None,
    inline: options.Inline = False,
    as_json: options.Json = False,
) -> None:
    """Train a segmenter."""
    segmenter = rayal.train(
        train, validation, out, replicas=replicas, seed=seed, label_format=label_format, encoding=encoding,
        overwrite=overwrite, compute=rayal.Compute(cpus=cpus, address=address, inline=inline),
    )  # fmt: skip
    finish(segmenter.training | {"path": out}, as_json, f"Wrote {out}")
