"""The `rayal package` command."""

from typing import Annotated

from typer import Argument, Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish


def package(
    model: Annotated[str, Argument(metavar="MODEL")],
    *,
    name: Annotated[str, Option("--name", metavar="NAME", help="The name under which the package is imported.")],
    out: Annotated[str, Option(metavar="DIR", help="The folder to write it in.")],
    format: Annotated[str, Option("--format", metavar="FORMAT", help="wheel or onnx.")] = "wheel",
    test: Annotated[
        list[str], Option(metavar="FILE", help="Labelled text on which to measure F1 before and after shrinking.")
    ] = [],
    shrink: Annotated[bool, Option(help="Prune the weights, and round each to a byte.")] = True,
    prune: Annotated[
        float | None, Option(metavar="SHARE", help="How much of the n-grams' squared weight to drop. [default: 0.0001]")
    ] = None,
    version: Annotated[str | None, Option(help="The wheel's version. [default: a hash of its contents]")] = None,
    licence: Annotated[str | None, Option(metavar="TEXT", help="The labels' licence, for the model card.")] = None,
    dictionary: options.Dictionary = [],
    rule: options.Rule = [],
    reading: options.Reading,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Package a segmenter as a small wheel or an ONNX graph."""
    made = rayal.package(
        model,
        out,
        name=name,
        format=format,
        test=test,
        shrink=shrink,
        prune=prune,
        version=version,
        licence=licence,
        dictionary=dictionary,
        rules=rule,
        overwrite=overwrite,
        **reading,
    )
    f1 = f"{made['validation_word_f1']:.4f} before, on the validation set. Give --test FILE to measure it after too."
    if measured := made["test"]:
        f1 = (
            f"{measured['word_f1_before']:.4f} before, {measured['word_f1']:.4f} after; "
            f"{measured['same_sentences']:.2%} of {measured['sentences']:,} sentences are cut alike"
        )
    finish(
        made,
        as_json,
        f"Size     {made['bytes_before'] / 1e6:.2f} MB before, {made['bytes'] / 1e6:.2f} MB after",
        f"Word F1  {f1}",
        f"Rules    {', '.join(made['rules']) or 'none'}",
        f"Wrote {made['path']}",
    )
