"""The commands that make and use a segmenter: `train`, `segment` and `package`."""

import json
from collections.abc import Iterable, Mapping
from contextlib import closing
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Exit, Option

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish, print_data, say, show_details
from rayal.messages.wording import many
from rayal.models.facts import NO_ACCURACY, accuracy_in_words, in_words, update_in_words
from rayal.stats import accuracy


def train(
    *,
    train: options.WeightedTrain = [],
    validation: options.Validation = [],
    words: options.WordsFlag = [],
    base: options.Base = None,
    campaign: Annotated[
        str | None,
        Option(metavar="URL", help="Make this campaign's model, from today's labels and under its settings."),
    ] = None,
    pool: Annotated[str | None, Option(metavar="URL", help="Also learn from this Parquet pool's text.")] = None,
    exclude: Annotated[
        list[str], Option(metavar="FILE", help="Labelled test text, never to learn from. May be repeated.")
    ] = [],
    out: Annotated[str, Option(metavar="MODEL", help="The model file to write.")],
    settings: Annotated[
        dict[str, Any],
        settings_of(
            "train",
            "rayal.settings.training:Training",
            "rayal.settings.training:Teaching",
            "rayal.settings.pool:PoolReading",
        ),
    ],
    reading: options.Reading,
    overwrite: options.Overwrite = False,
    work: Annotated[str | None, Option(metavar="URL", help="Keep intermediate results here, and reuse them.")] = None,
    compute: options.ComputeFlags,
    verbose: options.Verbose = False,
    as_json: options.Json = False,
) -> None:
    """Train a segmenter."""
    show_details(verbose)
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
    facts = segmenter.training
    lines = [in_words(help) for help in facts.get("helps", ())]
    if "update" in facts:
        lines.append(update_in_words(facts["update"]))
    finish(facts | {"path": out}, as_json, *lines, f"Wrote {out}: {accuracy_in_words(facts)}")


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
        str | None, Option(metavar="OLD", help="Only the lines whose cuts or terms differ from this model's.")
    ] = None,
    dictionary: options.Dictionary = [],
    rule: options.Rule = [],
    encoding: options.Encoding = None,
    pool: Annotated[str | None, Option(metavar="URL", help="A Parquet file, folder or glob, in place of FILE.")] = None,
    out: Annotated[str | None, Option(metavar="URL", help="Write the pool and its tokens to this new folder.")] = None,
    text_column: options.TextColumn = "text",
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Split text into words. Each line in gives one line out."""
    from rayal.formats.word_lists import read_rules
    from rayal.segmenting.inputs import segmented_file, segmented_pool
    from rayal.segmenting.job import SegmentJob

    if pool and file != "-":
        raise rayal.InputError("FILE and --pool each say what to segment. Give only one.")
    if out:
        flags_for_lines = {"--format": output is not Output.PIPE, "--parts": parts, "--changed-from": changed_from}
        _check_goes_with_out(pool, flags_for_lines)
    segmenter = rayal.load(model).with_rules(read_rules(dictionary, rule, encoding))
    if pool and out:
        written = rayal.segment_pool(segmenter, pool, out, text_column=text_column, compute=compute)
        summary = f"Wrote {many(written['rows'], 'row')}, with {many(written['tokens'], 'token')}, to {out}"
        finish(written, as_json, summary)
        return
    old = rayal.load(changed_from) if changed_from else None
    job = SegmentJob.of(segmenter, as_json or output is Output.JSONL, parts, old)
    lines = segmented_pool(job, pool, text_column, compute) if pool else segmented_file(job, file, encoding, compute)
    with closing(lines):  # stops the workers if the reader goes away
        if as_json:
            _print_one_object(lines)
        else:
            for part in lines:
                print_data(part)


def _check_goes_with_out(pool: str | None, other_flags: Mapping[str, object]) -> None:
    if not pool:
        raise rayal.InputError("--out needs --pool. To keep the lines of a FILE, add `> NAME` to the command.")
    for flag, value in other_flags.items():
        if value:
            raise rayal.InputError(f"{flag} does not go with --out, which writes tokens as Parquet. Leave one out.")


def _print_one_object(parts: Iterable[bytes]) -> None:
    """Print lines of JSONL as they come, as one list. An error that follows some of them joins the same object."""
    start = b'{"sentences": ['
    has_begun = False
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


def package(
    model: Annotated[str, Argument(metavar="MODEL")],
    *,
    name: Annotated[str, Option("--name", metavar="NAME", help="The name under which the package is imported.")],
    out: Annotated[str, Option(metavar="DIR", help="The folder to write it in.")],
    format: Annotated[str, Option("--format", metavar="FORMAT", help="wheel, npm or onnx.")] = "wheel",
    test: Annotated[
        list[str], Option(metavar="FILE", help="Labelled text on which to measure the model and the package.")
    ] = [],
    prune: Annotated[
        float | None,
        Option(metavar="SHARE", help="Drop this much of the n-grams' squared weight. That changes some cuts."),
    ] = None,
    version: Annotated[str | None, Option(help="The package's version. [default: a hash of its contents]")] = None,
    licence: Annotated[str | None, Option(metavar="TEXT", help="The labels' licence, for the model card.")] = None,
    dictionary: options.Dictionary = [],
    rule: options.Rule = [],
    reading: options.Reading,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Package a segmenter as a small wheel, an npm package or an ONNX graph."""
    result = rayal.package(
        model,
        out,
        name=name,
        format=format,
        test=test,
        prune=prune,
        version=version,
        licence=licence,
        dictionary=dictionary,
        rules=rule,
        overwrite=overwrite,
        **reading,
    )
    measured_on = result["measured_on"]
    lines = [f"Accuracy {accuracy.in_words(result['accuracy'], measured_on) if measured_on else NO_ACCURACY}"]
    if measured := result["test"]:
        sentences = many(measured["sentences"], "sentence", "is")
        lines.append(f"         {measured['same_sentences']:.2%} of {sentences} cut as the model cuts them")
        if prune is not None:
            lines.append(f"Word F1  {measured['word_f1_before']:.4f} before, {measured['word_f1']:.4f} after pruning")
    else:
        lines.append("         That is the model's own record, without rules. --test FILE measures the package.")
    finish(
        result,
        as_json,
        f"Size     {result['bytes_before'] / 1e6:.2f} MB before, {result['bytes'] / 1e6:.2f} MB after",
        *lines,
        f"Version  {result['version']}",
        f"Rules    {', '.join(result['rules']) or 'none'}",
        f"Wrote {result['path']}",
    )
