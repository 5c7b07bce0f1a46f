"""The `rayal evaluate` command."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish, table

if TYPE_CHECKING:
    from rayal.api.evaluating import ExplainedScores

_SHOWN = 5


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
    device: Annotated[str, Option(metavar="cpu|cuda", help="cuda runs a custom model on a GPU.")] = "cpu",
    reading: options.Reading,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Measure a segmenter against labelled text, and show where it goes wrong."""
    scores = rayal.evaluate(
        model, labels, against=against, dictionary=dictionary, rules=rule, output_format=output_format, device=device,
        compute=compute, **reading,
    )  # fmt: skip
    finish(asdict(scores), as_json, *_headline(scores), *_details(scores))


def _headline(scores: "ExplainedScores") -> Iterator[str]:
    yield f"Word F1      {scores.word_f1:.4f}  (precision {scores.word_precision:.4f}, recall {scores.word_recall:.4f})"
    yield "95% interval {:.4f} to {:.4f}".format(*scores.interval)
    yield f"Boundary F1  {scores.boundary_f1:.4f}"
    yield f"Sentences    {scores.sentences:,}"
    if other := scores.against:
        low, high = other["interval"]
        verdict = "better than" if low > 0 else "worse than" if high < 0 else "too close to tell from"
        difference = f"{other['difference']:+.4f}  ({low:+.4f} to {high:+.4f})"
        yield f"Difference   {difference}: {verdict} the other's {other['word_f1']:.4f}"
        yield f"Changes      {other['mended']['count']:,} mended, {other['broken']['count']:,} broken"


def _details(scores: "ExplainedScores") -> Iterator[str]:
    parts = [*scores.domains.items(), *([("unseen words", scores.unseen)] if scores.unseen else [])]
    rows = [
        [name, *(f"{one[key]:.4f}" for key in ("word_f1", "word_precision", "word_recall")), f"{one['words']:,}"]
        for name, one in parts
        if one["words"]
    ]
    if rows:
        yield "\n" + table(["", "word F1", "precision", "recall", "words"], rows)
    lists = {(f"Wrong {kind}", "cut as"): scores.mistakes[kind][:_SHOWN] for kind in ("splits", "joins", "shifts")}
    if other := scores.against:
        lists = {("Broken", "now cut as"): other["broken"]["commonest"][: 4 * _SHOWN]}
        lists["Mended", "was cut as"] = other["mended"]["commonest"][: 4 * _SHOWN]
    for headings, found in lists.items():
        if found:
            rows = [[one["label"], one["cut"], f"{one['count']:,}", one["example"]] for one in found]
            yield "\n" + table([*headings, "times", "example"], rows)
