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
    model: options.Model = "feedforward",
    mix: options.Mix = "",
    combine: options.Combine = "best",
    label_format: options.LabelFormat = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    cpus: options.Cpus = None,
    address: options.Address = None,
    inline: options.Inline = False,
    as_json: options.Json = False,
) -> None:
    """Train a segmenter."""
    segmenter = rayal.train(**options.arguments(locals()))
    finish(segmenter.training | {"path": out}, as_json, f"Wrote {out}")
