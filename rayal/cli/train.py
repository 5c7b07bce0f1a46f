"""The `rayal train` command."""

from typing import Annotated, Any

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish
from rayal.models.facts import in_words


def train(
    *,
    train: options.WeightedTrain = [],
    validation: options.Validation = [],
    words: options.Words = [],
    base: options.Base = None,
    campaign: Annotated[
        str | None,
        Option(metavar="URL", help="Make this campaign's model, from today's labels and under its settings."),
    ] = None,
    pool: Annotated[str | None, Option(metavar="URL", help="Also learn from this Parquet pool's text.")] = None,
    exclude: Annotated[
        list[str], Option(metavar="FILE", help="Labelled test text to keep out of --pool. May be repeated.")
    ] = [],
    out: Annotated[str, Option(metavar="MODEL", help="The model file to write.")],
    settings: Annotated[
        dict[str, Any],
        settings_of("train", "rayal.settings:Training", "rayal.settings:Teaching", "rayal.settings:PoolReading"),
    ],
    reading: options.Reading,
    overwrite: options.Overwrite = False,
    work: Annotated[str | None, Option(metavar="URL", help="Keep intermediate results here, and reuse them.")] = None,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Train a segmenter."""
    segmenter = rayal.train(
        train,
        validation,
        out,
        words=words,
        base=base,
        campaign=campaign,
        pool=pool,
        exclude=exclude,
        work=work,
        overwrite=overwrite,
        compute=compute,
        **reading,
        **settings,
    )
    finish(
        segmenter.training | {"path": out}, as_json, *map(in_words, segmenter.training.get("helps", ())), f"Wrote {out}"
    )
