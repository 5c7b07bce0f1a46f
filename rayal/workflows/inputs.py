"""The files of labels and the models that `rayal train` and `rayal select` are given."""

from collections.abc import Callable, Sequence

from rayal.formats.label_files import read_sources
from rayal.formats.reader import ReadOptions
from rayal.models import stored
from rayal.models.custom import check_trusted
from rayal.models.segmenter import Segmenter
from rayal.models.spec import TrainingSet
from rayal.storage import files


def sources_of(
    urls: Sequence[str], read_options: ReadOptions, read: Callable[[str], bytes] | None = None
) -> dict[str, TrainingSet]:
    """Read each `--train` as a source of its own. A model records its name, so that leaves out its folders."""
    sources: dict[str, TrainingSet] = {}
    for path, (labels, weight) in read_sources(urls, read_options, read).items():
        name = path.rstrip("/").rpartition("/")[2]
        name = f"{name} ({len(sources) + 1})" if name in sources else name
        sources[name] = TrainingSet(labels, [weight] * len(labels) if weight else None)
    return sources


def read_model(url: str) -> Segmenter:
    """Open a model file, unless running it would import code that the user has not said they trust."""
    segmenter = stored.from_bytes(files.read(url), url)
    check_trusted(segmenter.model, url)
    return segmenter
