"""The `rayal select` command."""

import sys
from typing import Annotated, Any

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.summary import batch_lines
from rayal.cli.terminal import finish
from rayal.execution.executor import head_start
from rayal.execution.sizing import bytes_in, suited


def select(
    *,
    pool: options.Pool,
    out: Annotated[str, Option(metavar="FILE", help="The batch. Its extension gives its format.")],
    train: options.WeightedTrain = [],
    validation: options.Validation = [],
    words: options.Words = [],
    scorer: Annotated[str | None, Option(metavar="MODEL", help="A trained model, in place of --train.")] = None,
    exclude: Annotated[list[str], Option(metavar="PATH", help="Earlier batches, or a folder. May be repeated.")] = [],
    settings: Annotated[
        dict[str, Any],
        settings_of("select", "rayal.settings:Selecting", "rayal.settings:Training", "rayal.settings:PoolReading"),
    ],
    reading: options.Reading,
    batch_format: Annotated[str | None, Option(help="For when the name of --out does not say.")] = None,
    guideline_file: Annotated[str | None, Option(metavar="FILE", help="Plain text that a sheet or page shows.")] = None,
    report: Annotated[
        str | None, Option(metavar="FILE.html", help="Also write a preview, with a sweep over λ.")
    ] = None,
    dropped: Annotated[
        str | None, Option(metavar="FILE", help="Also write a table of the rows that were dropped, and why.")
    ] = None,
    overwrite: options.Overwrite = False,
    work: Annotated[str | None, Option(metavar="URL", help="Keep intermediate results here, and reuse them.")] = None,
    shard_mib: Annotated[float, Option(help="The size of a task. It does not change the batch.")] = 24,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Select the sentences of a pool that are most worth labelling."""
    with head_start(compute := suited(compute, bytes_in(pool), bytes_in(*train or ()), settings)):
        batch = rayal.select(
            pool,
            out,
            train=train,
            validation=validation,
            words=words,
            scorer=scorer,
            exclude=exclude,
            batch_format=batch_format,
            guideline_file=guideline_file,
            report=report,
            dropped=dropped,
            overwrite=overwrite,
            work=work,
            shard_mib=shard_mib,
            compute=compute,
            **reading,
            **settings,
        )
    finish(batch.manifest, as_json, *batch_lines(batch.manifest, sys.stdout.isatty()))
