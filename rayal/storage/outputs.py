"""Writes results so that they appear whole or not at all."""

import os
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

from rayal.errors import InputError, bad_file
from rayal.storage import files
from rayal.storage.disk import NoHardLinksError


def check_output(url: str, overwrite: bool = False) -> None:
    """Refuse now what `publish` would refuse after the work is done."""
    check_lasting(url)
    filesystem, path = files.resolve(url)
    with files.writing(url):
        if filesystem.isdir(path):
            raise bad_file(url, "this is a folder", "Name a file")
        if not overwrite and filesystem.exists(path):
            raise already_exists(url)
        folder = os.path.dirname(path)
        if files.is_local(filesystem):
            folder = str(next(parent for parent in Path(path).parents if parent.exists()))
        probe = f"{folder}/.{uuid.uuid4().hex}.tmp"
        try:
            filesystem.pipe_file(probe, b"rayal")
        finally:
            files.remove(files.namer(url)(probe))


def check_lasting(url: str) -> None:
    if "/working_dir_files/_ray_pkg_" in files.absolute(url):
        remedy = "Give an absolute path on shared storage, or a URL such as s3://bucket/name"
        raise bad_file(url, "this is in the job's working directory, a temporary copy that Ray deletes", remedy)


def already_exists(url: str) -> InputError:
    return bad_file(url, "this file already exists", "Choose another name, or pass --overwrite to replace it")


def publish(contents: Mapping[str, bytes], overwrite: bool) -> None:
    """Write files in order. The last is the one that matters: once it exists, so do those that describe it."""
    *beside, main = contents
    if not overwrite and files.exists(main):
        raise already_exists(main)
    earlier = {url: files.read(url) for url in beside if files.exists(url)}
    try:
        for url in beside:
            files.write(url, contents[url])
        _write_output(main, contents[main], overwrite)
    except BaseException as error:
        if not files.exists(main) or files.read(main) != contents[main]:
            for url in beside:
                if url in earlier:
                    files.write(url, earlier[url])
                else:
                    files.remove(url)
        if isinstance(error, FileExistsError):
            raise already_exists(main) from None
        raise


def _write_output(url: str, data: bytes, overwrite: bool) -> None:
    try:
        files.write(url, data, overwrite)
    except NoHardLinksError:  # unlike a commit, an output can do with looking first
        if files.exists(url):
            raise FileExistsError(url) from None
        files.write(url, data)


def page_writer(url: str) -> Callable[[bytes], None]:
    """Check the output now. A page is made again at will, so an old one is replaced: hence only under such a name."""
    if not url.lower().endswith((".html", ".htm")):
        raise bad_file(url, "a report is a web page", "End its name with .html")
    check_output(url, overwrite=True)
    return lambda page: files.write(url, page)
