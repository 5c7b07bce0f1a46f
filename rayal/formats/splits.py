"""Tells which split of a dataset each of its files belongs to: train, test or validation."""

import posixpath
import re
from collections.abc import Collection

from rayal.errors import bad_file
from rayal.storage.urls import own_link

_TRAIN_NAMES = ("training", "train")
SPLIT_NAMES = (*_TRAIN_NAMES, "testing", "test", "evaluation", "eval", "validation", "valid", "val", "dev")
"""These are the names that Hugging Face's datasets library knows."""

_ANY_SPLIT = "|".join(SPLIT_NAMES)
_SHARD = re.compile(rf"(?:^|/|-)({_ANY_SPLIT})(?:/data)?[-_]\d{{5}}-of-\d{{5}}[^/]*$")
_FOLDER_OR_FILE = re.compile(rf"(?:split=)?({_ANY_SPLIT})(?:[-_]?\d+)?(?:\..*)?")
_WORD_IN_A_NAME = re.compile(rf"(.*)(?<![a-z])({_ANY_SPLIT})(?![a-z])([^/]*)")


def check_one_split(url: str, names: Collection[str], remedy: str) -> None:
    """Refuses the folder or archive at `url` if these files of it are of several splits."""
    splits = sorted(set(_splits_of(names).values()))
    if len(splits) > 1:
        raise bad_file(url, f"it holds the splits {' and '.join(splits)}", remedy)


def held_out_files(urls: Collection[str]) -> set[str]:
    """Gives the files of the other splits, if there is a train split."""
    splits = _splits_of(urls)
    held_out = {url for url, split in splits.items() if split not in _TRAIN_NAMES}
    has_train = len(held_out) < len(splits)
    return (held_out if has_train else set()) | _twins_of_train(urls)


def _splits_of(urls: Collection[str]) -> dict[str, str]:
    """Gives the split of each file that has one.

    A shard that is named as Hugging Face names them always has one. A folder or a file that is only called `test` or
    `dev` may be anything, so those names count only beside a train split.
    """
    by_shard = {url: shard[1] for url in urls if (shard := _SHARD.search(own_link(url)))}
    by_name = {url: split for url, path in _inner_paths(urls).items() if (split := _named_split(path))}
    splits = by_name | by_shard
    has_train = any(split in _TRAIN_NAMES for split in splits.values())
    return splits if has_train else by_shard


def _twins_of_train(urls: Collection[str]) -> set[str]:
    """Gives the files such as `th_test.txt` that have a twin such as `th_train.txt`. Numbers may differ."""
    train_patterns = set()
    other_patterns = {}
    for url, path in _inner_paths(urls).items():
        if named := _WORD_IN_A_NAME.match(re.sub(r"\d+", "0", path)):
            before, split, after = named.groups()
            if split in _TRAIN_NAMES:
                train_patterns.add((before, after))
            else:
                other_patterns[url] = (before, after)
    return {url for url, pattern in other_patterns.items() if pattern in train_patterns}


def _inner_paths(urls: Collection[str]) -> dict[str, str]:
    """Gives each file's path in lower case, below the folder that the files share."""
    links = {url: own_link(url) for url in urls}
    shared_folder = posixpath.commonprefix(list(links.values())).rpartition("/")[0]
    return {url: link.removeprefix(shared_folder).lower() for url, link in links.items()}


def _named_split(path: str) -> str | None:
    for name in reversed(path.split("/")):
        if named := _FOLDER_OR_FILE.fullmatch(name):
            return named[1]
    return None
