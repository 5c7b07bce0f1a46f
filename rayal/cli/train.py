"""The `rayal train` command."""

from typing import Annotated, Any

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish
from rayal.models.facts import PoolFacts


def train(
    *,
    train: options.WeightedTrain = [],
    validation: options.Validation = [],
    words: options.Words = [],
    campaign: Annotated[
        str | None, Option(metavar="URL", help="Learn from every label of this campaign, to make the model to ship.")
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
        campaign=campaign,
        pool=pool,
        exclude=exclude,
        work=work,
        overwrite=overwrite,
        compute=compute,
        **reading,
        **settings,
    )
    facts = segmenter.training
    finish(facts | {"path": out}, as_json, *([_kept(facts["pool"])] if "pool" in facts else []), f"Wrote {out}")


def _kept(pool: PoolFacts) -> str:
    """Say whether the student was kept, and by what figures."""
    plain, student = pool["labels_only_word_f1"], pool.get("student_word_f1")
    if student is None:
        return "Kept the model of the labels alone: the pool gave no text to learn from"
    if pool["kept"] == "student":
        return f"Kept the student: validation word F1 {student:.4f}, against {plain:.4f} from the labels alone"
    return f"Kept the model of the labels alone: validation word F1 {plain:.4f}, against the student's {student:.4f}"
