"""The `rayal evaluate` command."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish


def evaluate(
    model: Annotated[str, Argument(metavar="MODEL")],
    labels: Annotated[list[str], Argument(metavar="FILE...", help="Labelled text.")],
    *,
    reading: options.Reading,
    as_json: options.Json = False,
) -> None:
    """Measure a segmenter against labelled text."""
    scores = rayal.evaluate(model, labels, **reading)
    finish(
        asdict(scores),
        as_json,
        f"Word F1      {scores.word_f1:.4f}  (precision {scores.word_precision:.4f}, recall {scores.word_recall:.4f})",
        f"Boundary F1  {scores.boundary_f1:.4f}",
        f"Sentences    {scores.sentences:,}",
    )
