"""`rayal select`."""

import sys
from typing import Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.summary import batch_lines
from rayal.cli.terminal import finish


def select(
    *,
    pool: options.Pool,
    out: Annotated[str, Option(metavar="FILE", help="The batch. Its extension gives its format.")],
    train: options.Train = [],
    validation: options.Validation = [],
    scorer: Annotated[str | None, Option(metavar="MODEL", help="A trained model, in place of --train.")] = None,
    n: options.Sentences = None,
    code_points: options.CodePoints = 0,
    strategy: options.Strategy = "margin",
    partial: options.Partial = False,
    exclude: Annotated[list[str], Option(metavar="PATH", help="Earlier batches, or a folder. May be repeated.")] = [],
    length_penalty: Annotated[str, Option(metavar="auto|λ", help="auto matches the pool's mean length.")] = "auto",
    min_length: Annotated[str, Option(metavar="auto|off|N", help="auto: a third of the pool's median.")] = "auto",
    max_length: Annotated[str, Option(metavar="auto|off|N", help="auto: the pool's 99.5th percentile.")] = "auto",
    junk_filter: Annotated[bool, Option(help="Leave out URLs, mojibake and other scripts.")] = True,
    near_duplicate_filter: Annotated[bool, Option(help="Leave out near-copies.")] = True,
    guards: Annotated[bool, Option(help="--no-guards turns off all four guards above.")] = True,
    quota: Annotated[str, Option(help="Shares by domain: none, equal, proportional, or news=0.6,chat=0.4.")] = "none",
    replicas: options.Replicas = 10,
    model: options.Model = "feedforward",
    mix: options.Mix = "",
    combine: options.Combine = "best",
    compare_replicas: Annotated[bool, Option("--compare-replicas", help="Also select with each replica.")] = False,
    text_column: options.TextColumn = "text",
    domain_column: options.DomainColumn = None,
    label_format: options.LabelFormat = None,
    encoding: options.Encoding = None,
    batch_format: Annotated[str | None, Option(help="For when the name of --out does not say.")] = None,
    report: Annotated[
        str | None, Option(metavar="FILE.html", help="Also write a preview, with a sweep over λ.")
    ] = None,
    overwrite: options.Overwrite = False,
    skip_corrupt: options.SkipCorrupt = False,
    work: Annotated[str | None, Option(metavar="URL", help="Keep intermediate results here, and reuse them.")] = None,
    shard_mib: Annotated[float, Option(help="The size of a task. It does not change the batch.")] = 24,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    cpus: options.Cpus = None,
    address: options.Address = None,
    inline: options.Inline = False,
    as_json: options.Json = False,
) -> None:
    """Select the sentences of a pool that are most worth labelling."""
    batch = rayal.select(**options.arguments(locals()))
    finish(batch.manifest, as_json, *batch_lines(batch.manifest, sys.stdout.isatty()))
