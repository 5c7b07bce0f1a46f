"""The files of labels that `rayal train` and `rayal select` learn from."""

from collections.abc import Callable, Sequence

from rayal.formats.label_files import read_sources
from rayal.formats.reading import ReadOptions
from rayal.models.spec import TrainingSet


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
