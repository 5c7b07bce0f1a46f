"""Flags that several commands share."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Argument, Option

import rayal

Json = Annotated[bool, Option("--json", help="Print one JSON object on stdout.")]
Seed = Annotated[int, Option(help="The same seed and input give the same result.")]
OtherSeed = Annotated[int | None, Option(help="For this run only, in place of the campaign's.")]
Cpus = Annotated[int | None, Option(help="Start a private local Ray with this many workers. [default: every core]")]
Address = Annotated[str | None, Option(help="Join the running Ray cluster at HOST:PORT.")]
Inline = Annotated[bool, Option("--inline", help="Run in this process, without Ray.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
Replicas = Annotated[int, Option(help="Models to train. The best by validation word F1 is kept.")]
Model = Annotated[str, Option(help="feedforward, perceptron, bilstm, or your own as module:Class.")]
Mix = Annotated[str, Option(help="Several kinds as one, such as perceptron=0.3,feedforward=0.7.", show_default=False)]
Combine = Annotated[str, Option(help="best replica, or the mean of all.")]
Pool = Annotated[str, Option(metavar="URL", help="A Parquet file, folder or glob of unlabelled sentences.")]
Train = Annotated[list[str], Option(metavar="FILE", help="Labelled training text. May be repeated.")]
Validation = Annotated[list[str], Option(metavar="FILE", help="Labelled text that picks the best replica.")]
TextColumn = Annotated[str, Option(help="The column that holds the sentences.")]
DomainColumn = Annotated[str | None, Option(help="The column that holds each sentence's domain. [default: domain]")]
SkipCorrupt = Annotated[bool, Option("--skip-corrupt", help="Leave out damaged files of the pool.")]
Encoding = Annotated[str | None, Option(help="For text files that are not UTF-8, UTF-16 or Thai cp874.")]
LabelFormat = Annotated[
    str | None,
    Option(
        help="For labels whose file name does not say: pipe, spaces, conllu, kytea, jsonl, parquet, csv, tsv, xlsx, "
        "label-studio or doccano."
    ),
]
Campaign = Annotated[str, Argument(metavar="CAMPAIGN", help="The campaign's folder or URL.", show_default=False)]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and change nothing.")]
Strategy = Annotated[str, Option(help="margin, coverage or random.")]
Partial = Annotated[bool, Option("--partial", help="Ask only for each sentence's most doubtful stretch.")]
CodePoints = Annotated[int, Option(help="A batch also stops at this many code points. 0 is no limit.")]
Test = Annotated[list[str], Option(metavar="FILE", help="Labelled text on which models are compared.")]
Device = Annotated[str, Option(help="cuda trains networks, and runs custom models, on GPUs.")]
Sentences = Annotated[
    int | None, Option("-n", help="Sentences in a batch. [default: 1000, or what fits --code-points]")
]
To = Annotated[str | None, Option(metavar="FORMAT", help="For when the name of --out does not say.")]


def arguments(flags: Mapping[str, Any]) -> dict[str, Any]:
    """A command's flags as the arguments of its function, which has the same names."""
    where = {name: flags[name] for name in ("cpus", "address", "inline")}
    return {k: v for k, v in flags.items() if k not in (*where, "as_json")} | {"compute": rayal.Compute(**where)}
