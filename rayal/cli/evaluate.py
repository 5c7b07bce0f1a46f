"""The `rayal evaluate` command."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish, table

if TYPE_CHECKING:
    from rayal.api.evaluate import ExplainedScores


def evaluate(
    model: Annotated[str, Argument(metavar="MODEL", help="A model, or a file of another segmenter's output.")],
    labels: Annotated[list[str], Argument(metavar="FILE...", help="Labelled text.")],
    *,
    against: Annotated[str | None, Option(metavar="MODEL", help="A second model or output, to compare.")] = None,
    dictionary: options.Dictionary = [],
    rule: options.Rule = [],
    output_format: Annotated[
        str | None, Option(metavar="FORMAT", help="For an output whose name does not say, such as spaces.")
    ] = None,
    errors: Annotated[int, Option(metavar="N", min=0, help="How many of each kind of error to show.")] = 5,
    device: Annotated[str, Option(metavar="cpu|cuda", help="cuda runs a custom model on a GPU.")] = "cpu",
    reading: options.Reading,
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Measure a segmenter against labelled text, and show where it goes wrong."""
    scores = rayal.evaluate(
        model, labels, against=against, dictionary=dictionary, rules=rule, output_format=output_format, device=device,
        compute=compute, **reading,
    )  # fmt: skip
    finish(asdict(scores), as_json, *_headline(scores), *_parts(scores), *_errors(scores, errors))


def _headline(scores: "ExplainedScores") -> Iterator[str]:
    yield f"Word F1      {scores.word_f1:.4f}  (precision {scores.word_precision:.4f}, recall {scores.word_recall:.4f})"
    yield "95% interval {:.4f} to {:.4f}".format(*scores.interval)
    yield f"Boundary F1  {scores.boundary_f1:.4f}"
    yield f"Sentences    {scores.sentences:,}"
    if other := scores.against:
        low, high = other["interval"]
        difference = f"{other['difference']:+.4f}  ({low:+.4f} to {high:+.4f})"
        yield f"Difference   {difference}: {_verdict(low, high)} the other's {other['word_f1']:.4f}"
        yield f"Changes      {other['mended']['count']:,} mended, {other['broken']['count']:,} broken"


def _verdict(low: float, high: float) -> str:
    if low > 0:
        return "better than"
    if high < 0:
        return "worse than"
    return "too close to tell from"


def _parts(scores: "ExplainedScores") -> Iterator[str]:
    """Yield a table of the scores on each domain and on unseen words, if there are any."""
    parts = dict(scores.domains)
    if scores.unseen:
        parts["unseen words"] = scores.unseen
    rows = []
    for name, part in parts.items():
        if part["words"]:
            shares = (part["word_f1"], part["word_precision"], part["word_recall"])
            rows.append([name, *(f"{share:.4f}" for share in shares), f"{part['words']:,}"])
    if rows:
        yield "\n" + table(["", "word F1", "precision", "recall", "words"], rows)


def _errors(scores: "ExplainedScores", most: int) -> Iterator[str]:
    """Yield a table of the commonest errors of each kind. In a comparison, they are those that only one side makes."""
    if scores.against:
        errors_by_headings = {
            ("Broken", "now cut as"): scores.against["broken"]["commonest"],
            ("Mended", "was cut as"): scores.against["mended"]["commonest"],
        }
    else:
        errors_by_headings = {
            ("Wrong splits", "cut as"): scores.mistakes["splits"],
            ("Wrong joins", "cut as"): scores.mistakes["joins"],
            ("Wrong shifts", "cut as"): scores.mistakes["shifts"],
        }
    hidden = 0
    for headings, errors in errors_by_headings.items():
        rows = [[error["label"], error["cut"], f"{error['count']:,}", error["example"]] for error in errors[:most]]
        hidden += len(errors) - len(rows)
        if rows:
            yield "\n" + table([*headings, "times", "example"], rows)
    if hidden:
        yield f"\nNot shown: {hidden:,} more. Raise --errors to see them."
