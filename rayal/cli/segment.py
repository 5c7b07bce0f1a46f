"""The `rayal segment` command."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish, print_data


class Output(StrEnum):
    PIPE = "pipe"
    JSONL = "jsonl"


def segment(
    model: Annotated[str, Argument(metavar="MODEL")],
    file: Annotated[str, Argument(metavar="[FILE]", help="Text, a sentence a line. [default: standard input]")] = "-",
    output: Annotated[Output, Option("--format", help="jsonl adds each gap's logit.")] = Output.PIPE,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Split text into words. Each line in gives one line out."""
    from rayal.api.segmenting import segmented_lines
    from rayal.formats.jsonl import dumps
    from rayal.formats.pipe import to_pipe
    from rayal.models.segmenter import nullable

    rows = []
    for sentence, logits in segmented_lines(rayal.load(model), file, encoding):
        if output is Output.PIPE and not as_json:
            print_data(to_pipe(sentence))
            continue
        row = {"text": sentence.text, "tokens": sentence.tokens, "logits": nullable(logits)}
        if as_json:
            rows.append(row)
        else:
            print_data(dumps(row))
    if as_json:
        finish({"sentences": rows}, as_json)
