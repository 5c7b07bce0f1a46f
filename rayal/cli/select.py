"""The `select` command, and the `demo` that shows it."""

import logging
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.summary import batch_lines
from rayal.cli.terminal import finish, show_details
from rayal.execution.executor import Compute, is_on_cluster
from rayal.execution.inline import cores
from rayal.execution.startup import bytes_in, head_start, suited

log = logging.getLogger(__name__)


def select(
    *,
    pool: options.PoolFlag,
    out: Annotated[str, Option(metavar="FILE", help="The batch. Its extension gives its format.")],
    train: options.WeightedTrain = [],
    validation: options.Validation = [],
    words: options.WordsFlag = [],
    scorer: Annotated[str | None, Option(metavar="MODEL", help="A trained model, in place of --train.")] = None,
    exclude: Annotated[list[str], Option(metavar="PATH", help="Earlier batches, or a folder. May be repeated.")] = [],
    settings: Annotated[
        dict[str, Any],
        settings_of(
            "select",
            "rayal.settings.selection:Selecting",
            "rayal.settings.training:Training",
            "rayal.settings.pool:PoolReading",
        ),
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
    compute: options.ComputeFlags,
    verbose: options.Verbose = False,
    as_json: options.Json = False,
) -> None:
    """Select the sentences of a pool that are most worth labelling."""
    show_details(verbose)
    compute = suited(compute, bytes_in(pool), bytes_in(*train or ()), settings)
    with head_start(compute):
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


def demo(
    real: Annotated[bool, Option("--real", help="Download open Thai corpora (8 MB), and use those.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the corpus and the batch in this new folder.")] = None,
    *,
    settings: Annotated[dict[str, Any], settings_of("demo", "rayal.settings.common:Seeded")],
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Run the whole job on a small Thai corpus."""
    from rayal.demo import corpus, published, synthetic
    from rayal.formats.writer import batch_files
    from rayal.storage.outputs import publish

    if out and out.parts and out.parts[0].endswith(":"):
        raise rayal.InputError("--out cannot be a URL for the demo. Name a local folder.")
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise rayal.InputError(f"{out}: this already exists. Name a new folder.")
    demo_corpus = published.corpus() if real else synthetic.corpus(settings.get("seed", 0))
    log.info(demo_corpus.credit)
    with tempfile.TemporaryDirectory(prefix="rayal-demo-") as scratch:
        folder = out or Path(scratch)
        corpus.write(demo_corpus, folder)
        batch = rayal.select(
            folder / "pool.parquet", folder / "batch.jsonl", train=folder / "train.txt",
            validation=folder / "validation.txt", n=200, compute=_on_ray(compute), **settings,
        )  # fmt: skip
    if out:
        publish(batch_files(str(out / "batch.html"), "html", batch.table), overwrite=False)
        (out / "raw.txt").write_text("".join(f"{sentence.text}\n" for _, sentence in demo_corpus.pool), "utf-8")
    *summary, wrote = batch_lines(batch.manifest, with_table=True)
    doubtful = [f"  {suggestion}" for suggestion in batch.table["suggestion"].to_pylist()[:5]]
    closing = (
        f"{wrote}\nTo correct these sentences yourself, open {out / 'batch.html'} in a browser."
        if out
        else "Nothing was kept. Run `rayal demo --out DIR` to get the corpus and the batch.\n"
        "Then open DIR/batch.html in a browser to correct these sentences yourself."
    )
    result = batch.manifest | {
        "synthetic": not real,
        "credit": demo_corpus.credit,
        "batch": batch.path if out else None,
    }
    finish(result, as_json, *summary, "", "The model is least sure of these:", *doubtful, "", *closing.splitlines())


def _on_ray(compute: Compute) -> Compute:
    """Ask for Ray unless the user chose otherwise, since so short a job would run inline."""
    return compute if compute != Compute() or is_on_cluster(compute) else Compute(cpus=cores())
