"""Reads training labels whose files may carry a weight, as in `own.txt:3`."""

import re
from collections.abc import Callable, Sequence

from rayal.errors import bad_file
from rayal.formats.label_files import data_files, read_labels
from rayal.formats.reading import ReadOptions
from rayal.storage import files
from rayal.text.sentence import Sentence

_WEIGHTED = re.compile(r"(.+):(-?\d*\.?\d+)")
_LIGHTEST, _HEAVIEST = 0.001, 1000


def split_weight(url: str) -> tuple[str, float | None]:
    """Parts a path from the weight after it. A file whose name really ends that way has none."""
    found = _WEIGHTED.fullmatch(url)
    if not found or files.exists(url):
        return url, None
    if not _LIGHTEST <= (weight := float(found[2])) <= _HEAVIEST:
        raise bad_file(found[1], f"its weight cannot be {found[2]}", f"Give one from {_LIGHTEST} to {_HEAVIEST:,}")
    return found[1], weight


def stated_weights(urls: Sequence[str]) -> dict[str, float]:
    """Gives the weight of each file that has one, by its absolute URL."""
    paths = map(split_weight, urls)
    return {files.absolute(name): weight for path, weight in paths if weight for name in data_files([path])}


def read_sources(
    urls: Sequence[str], read_options: ReadOptions, read: Callable[[str], bytes] | None = None
) -> dict[str, tuple[list[Sentence], float | None]]:
    """Gives the labels and the weight of each path. A file that is reached twice is read once, with its weight."""
    stated, seen, sources = stated_weights(urls), set[str](), {}
    for path, weight in map(split_weight, urls):
        own = (name for name in data_files([path]) if stated.get(files.absolute(name)) == weight)
        names = [name for name in own if files.absolute(name) not in seen]
        seen.update(map(files.absolute, names))
        if names:
            sources[path] = read_labels(names if len(urls) > 1 else [path], read_options, read), weight
    return sources
