"""A folder of output is made in a hidden workshop, and appears only when it is whole.

The workshop's name comes from the job's inputs. So the same job, run again after a kill, finds its finished work there.

On a disk, the finished folder is renamed into place. An object store cannot rename, so its files are copied, and two
marker files keep readers off until the last has arrived. Files that join an existing folder are moved in at the end.
"""

import fcntl
import os
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rayal.errors import bad_file
from rayal.storage import files, folders
from rayal.storage.cache import Cache, is_given_up
from rayal.storage.outputs import check_lasting, check_output

UNFINISHED = "_UNFINISHED"
"""An object store cannot rename a folder into place, so this file warns readers off meanwhile."""
_STUMBLING_BLOCK = "UNFINISHED.parquet"
"""Other programs pass over a name that starts with `_`. This file is not Parquet, so it stops them too."""
_TOKEN_LENGTH = 12


@dataclass(frozen=True)
class Workshop:
    """The place where one job makes the files of the folder `out`."""

    out: str
    token: str
    adds: bool
    """Whether the files join a folder that has others."""

    @property
    def url(self) -> str:
        if "://" in self.out:
            return files.join(self.out, f"_workshop-{self.token}")
        return os.path.join(self.out if self.adds else os.path.dirname(self.out), f".{self.token}.tmp")

    @property
    def cache(self) -> Cache:
        return Cache(files.join(self.url, "cache"))

    def made(self, name: str) -> str:
        """Return where to write the file that is to have this name in `out`."""
        return files.join(self.url, "made", name)

    def deliver(self, names: Sequence[str]) -> None:
        """Put the files that were made into `out`. The last one arrives last."""
        with files.writing(self.out):
            if "://" in self.out:
                self._copy(names[:-1])
                self._copy(names[-1:])
            elif self.adds:
                for name in names:
                    os.rename(self.made(name), os.path.join(self.out, name))
            else:
                os.rename(os.path.dirname(self.made("any")), self.out)

    def _copy(self, names: Sequence[str]) -> None:
        """Have the store copy the files into `out`. If that is cut short, the workshop still has them all."""
        filesystem, path = files.resolve(self.out)

        def copy(name: str) -> None:
            filesystem.cp_file(files.resolve(self.made(name))[1], f"{path}/{name}")

        with ThreadPoolExecutor(16) as threads:
            list(threads.map(copy, names))


@contextmanager
def workshop_for(out: str, job_key: str, remedy: str, adds: bool = False) -> Iterator[Workshop]:
    """Give the job's workshop. It outlives only a run that was killed or failed, for the next to resume from.

    `remedy` says what to do if `out` exists already.
    """
    workshop = Workshop(files.absolute(out), job_key[:_TOKEN_LENGTH], adds)
    check_lasting(out)
    _check_is_free(workshop, out, remedy)
    with _on_a_store(workshop) if "://" in workshop.out else _on_a_disk(workshop):
        yield workshop


def _check_is_free(workshop: Workshop, out: str, remedy: str) -> None:
    filesystem, path = files.resolve(out)
    marker = files.join(workshop.out, UNFINISHED)
    with files.writing(out):
        if filesystem.isfile(path):
            raise bad_file(out, "this already exists", remedy)
        if workshop.adds or not (filesystem.exists(path) and filesystem.ls(path)):
            return
    if not files.exists(marker):
        raise bad_file(out, "this already exists", remedy)
    if workshop.token.encode() not in files.read(marker):
        raise bad_file(out, "a job with other inputs has not finished here", "Wait for it, or remove the folder")


@contextmanager
def _on_a_store(workshop: Workshop) -> Iterator[None]:
    """Mark a new folder as unfinished until the job is done, or is given up with nothing delivered."""
    marker_names = [] if workshop.adds else [UNFINISHED, _STUMBLING_BLOCK]
    markers = [files.join(workshop.out, name) for name in marker_names]
    for url in [*markers, files.join(workshop.url, "opened")]:
        files.write(url, f"rayal's job {workshop.token} is writing here.\n".encode())
    try:
        yield
    except BaseException as stop:
        if is_given_up(stop):
            _remove_below(workshop.url)
            if set(folders.names(workshop.out)) == set(marker_names):
                files.remove_all(markers)
        raise
    with files.writing(workshop.out):
        for url in reversed(markers):
            filesystem, path = files.resolve(url)
            filesystem.rm_file(path)
    _remove_below(workshop.url)


def _remove_below(folder: str) -> None:
    filesystem, path = files.resolve(folder)
    with suppress(OSError):
        filesystem.rm(path, recursive=True)


@contextmanager
def _on_a_disk(workshop: Workshop) -> Iterator[None]:
    """Hold a lock on the workshop, and remove those that other jobs have left, which nobody holds."""
    folder = Path(workshop.url)
    check_output(str(folder.with_name(workshop.token)))
    for other in folder.parent.glob(f".{'[0-9a-f]' * _TOKEN_LENGTH}.tmp/"):
        if other != folder:
            with suppress(OSError), _locked(other):
                shutil.rmtree(other)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(_locked(folder))
        except BlockingIOError:
            raise bad_file(workshop.out, "the same job is already writing this", "Wait for it") from None
        try:
            yield
        except BaseException as stop:
            if is_given_up(stop):
                shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
