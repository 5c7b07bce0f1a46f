"""Measure a segmenter against labelled text."""

from rayal.api.models import load
from rayal.formats.label_files import read_labels
from rayal.formats.reading import ReadOptions
from rayal.models import segmenter as segmenters
from rayal.models.segmenter import Segmenter
from rayal.stats.f1 import Scores
from rayal.storage.files import Location, Locations, urls_of


def evaluate(
    model: Segmenter | Location, labels: Locations, *, label_format: str | None = None, encoding: str | None = None
) -> Scores:
    """Measure a model against labelled text."""
    segmenter = model if isinstance(model, Segmenter) else load(model)
    return segmenters.evaluate(segmenter.model, read_labels(urls_of(labels), ReadOptions(label_format, encoding)))
