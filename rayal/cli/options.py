"""The flags that several commands share."""

from inspect import Parameter
from typing import Annotated, TypedDict

from typer import Argument, Option

import rayal
from rayal.cli.groups import Group, flag

Json = Annotated[bool, Option("--json", help="Print one JSON object on stdout.")]
Verbose = Annotated[bool, Option("--verbose", help="Also say what each step did.")]
OtherSeed = Annotated[int | None, Option(help="For this run only, in place of the campaign's.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
PoolFlag = Annotated[str, Option(metavar="URL", help="A Parquet file, folder or glob of unlabelled sentences.")]
Train = Annotated[list[str], Option(metavar="FILE", help="Labelled training text. May be repeated.")]
WeightedTrain = Annotated[
    list[str], Option(metavar="FILE", help="Labelled training text. FILE:3 gives it a weight. May be repeated.")
]
WordsFlag = Annotated[list[str], Option(metavar="FILE", help="A word list, in any convention. May be repeated.")]
Base = Annotated[str | None, Option(metavar="MODEL", help="A model to start from, in any convention.")]
Validation = Annotated[list[str], Option(metavar="FILE", help="Labelled text that picks the best replica.")]
TextColumn = Annotated[str, Option(help="The column that holds the sentences, or a path such as a.b.")]
DomainColumn = Annotated[str | None, Option(help="The column that holds each sentence's domain. [default: domain]")]
Encoding = Annotated[str | None, Option(help="For text files that are not UTF-8, UTF-16 or Thai cp874.")]
CampaignArgument = Annotated[
    str, Argument(metavar="CAMPAIGN", help="The campaign's folder or URL.", show_default=False)
]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and change nothing.")]
Test = Annotated[list[str], Option(metavar="FILE", help="Labelled text on which models are compared.")]
To = Annotated[str | None, Option(metavar="FORMAT", help="For when the name of --out does not say.")]
Dictionary = Annotated[
    list[str], Option(metavar="FILE", help="Words to keep whole, or to cut at each |. May be repeated.")
]
Rule = Annotated[
    list[str],
    Option(metavar="NAME", help="url, email, hashtag, phone, number, script, space or all. May be repeated."),
]


class ReadFlags(TypedDict):
    """The flags that say how labelled files are read, under the names that the API gives them."""

    label_format: str | None
    encoding: str | None


def _read_flags() -> list[Parameter]:
    from rayal.formats import FORMATS

    help = f"For labels whose name and contents do not say: {', '.join(FORMATS)}."
    encoding = Parameter("encoding", Parameter.KEYWORD_ONLY, default=None, annotation=Encoding)
    return [flag("label_format", str | None, None, help=help), encoding]


def _compute_flags() -> list[Parameter]:
    return [
        flag("cpus", int | None, None, help="Start a private local Ray with this many workers. [default: every core]"),
        flag("address", str | None, None, help="Join the running Ray cluster at HOST:PORT."),
        flag("inline", bool, False, "--inline", help="Run in this process, on every core, without Ray."),
        flag(
            "patience",
            float | None,
            None,
            metavar="SECONDS",
            help="Give up after this long without progress. [default: 20 minutes with no worker, otherwise 6 hours]",
        ),
    ]


Reading = Annotated[ReadFlags, Group(_read_flags)]
ComputeFlags = Annotated["rayal.Compute", Group(_compute_flags, lambda **where: rayal.Compute(**where))]
