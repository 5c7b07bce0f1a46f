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
    made = rayal.package(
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
    f1 = f"{made['validation_word_f1']:.4f} in validation, without rules. Give --test FILE to measure the package."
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
        f"Version  {made['version']}",
        f"Rules    {', '.join(made['rules']) or 'none'}",
        f"Wrote {made['path']}",
    )
