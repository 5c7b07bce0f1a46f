"""The `rayal segment` command."""

import json
from collections.abc import Iterable
from contextlib import closing
from enum import StrEnum
from typing import Annotated

from typer import Argument, Exit, Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import print_data, say


class Output(StrEnum):
    PIPE = "pipe"
    JSONL = "jsonl"


def segment(
    model: Annotated[str, Argument(metavar="MODEL")],
    file: Annotated[str, Argument(metavar="[FILE]", help="Text, a sentence a line; - is standard input.")] = "-",
    *,
    output: Annotated[Output, Option("--format", help="jsonl adds offsets and each gap's logit.")] = Output.PIPE,
    parts: Annotated[bool, Option("--parts", help="After each token, also give the words inside it.")] = False,
    changed_from: Annotated[
        str | None, Option(metavar="OLD", help="Only the lines that this model cuts otherwise, with their numbers.")
    ] = None,
    dictionary: options.Dictionary = [],
    rule: options.Rule = [],
    encoding: options.Encoding = None,
    pool: Annotated[str | None, Option(metavar="URL", help="A Parquet file, folder or glob, in place of FILE.")] = None,
    text_column: options.TextColumn = "text",
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Split text into words. Each line in gives one line out."""
    from rayal.formats.word_lists import read_rules
    from rayal.segmenting.inputs import segmented_file, segmented_pool
    from rayal.segmenting.job import SegmentJob

    if pool and file != "-":
        raise rayal.InputError("FILE and --pool each say what to segment. Give only one.")
    segmenter, old = rayal.load(model), rayal.load(changed_from).model if changed_from else None
    rules, as_jsonl = read_rules(dictionary, rule, encoding), as_json or output is Output.JSONL
    job = SegmentJob(segmenter.model, rules, as_jsonl, segmenter.known_words if parts else None, old)
    lines = segmented_pool(job, pool, text_column, compute) if pool else segmented_file(job, file, encoding, compute)
    with closing(lines):  # stops the workers if the reader goes away
        if as_json:
            _print_one_object(lines)
        else:
            for part in lines:
                print_data(part)


def _print_one_object(parts: Iterable[bytes]) -> None:
    """Print lines of JSONL as they come, as one list. An error that follows some of them joins the same object."""
    start, has_begun = b'{"sentences": [', False
    try:
        for part in filter(None, parts):
            print_data((b", " if has_begun else start) + part[:-1].replace(b"\n", b", "))
            has_begun = True
    except rayal.RayalError as error:
        if not has_begun:
            raise
        say(f"error: {error}")
        print_data(b'], "error": %b}\n' % json.dumps(str(error)).encode())
        raise Exit(error.exit_status) from None
    print_data(b"]}\n" if has_begun else start + b"]}\n")
