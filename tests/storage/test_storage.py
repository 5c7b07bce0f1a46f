import itertools
import time

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from support import INLINE, cli

import rayal
from rayal.errors import InputError
from rayal.storage import files, folders, remote
from rayal.storage.cache import Cache


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


def failing(error, calls):
    def call(*args, **options):
        calls.append(error)
        raise error

    return call


def test_a_selection_outlasts_passing_errors(data, scorer, monkeypatch, pauses):
    files.write("memory://flaky/pool.parquet", (data / "pool.parquet").read_bytes())
    expected = rayal.select(data / "pool.parquet", scorer=scorer, n=9, compute=INLINE).table
    calls = itertools.count()
    read = MemoryFileSystem.cat_file

    def flaky(*args, **options):
        if next(calls) % 3 < 2:
            raise RuntimeError("the connection dropped")
        return read(*args, **options)

    monkeypatch.setattr(MemoryFileSystem, "cat_file", flaky)
    assert rayal.select("memory://flaky", scorer=scorer, n=9, compute=INLINE).table == expected


def test_a_lasting_error_is_reported_after_ever_longer_pauses(monkeypatch, pauses):
    monkeypatch.setattr(MemoryFileSystem, "cat_file", failing(RuntimeError("the connection dropped"), []))
    with pytest.raises(rayal.RayalError, match=r"a.txt: reading failed \(the connection dropped\)"):
        files.read("memory://down/a.txt")
    assert len(pauses) == 5
    assert pauses == sorted(pauses)


class NoCredentialsError(Exception):
    pass


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (FileNotFoundError, FileNotFoundError),
        (NoCredentialsError, PermissionError),
        (KeyboardInterrupt, KeyboardInterrupt),
    ],
)
def test_an_error_that_cannot_pass_is_not_retried(error, raised, pauses):
    calls = []
    with pytest.raises(raised):
        remote.retried(failing(error(), calls))
    assert len(calls) == 1


class CarelessStore(MemoryFileSystem):
    """Overwrites a file even when it is asked only to create one."""

    protocol = "careless"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("careless://"))

    def pipe_file(self, path, value, mode="overwrite", **options):
        super().pipe_file(path, value, **options)


def test_a_store_that_ignores_the_condition_is_refused(team):
    fsspec.register_implementation("careless", CarelessStore)
    with pytest.raises(rayal.InputError, match="only if it is absent"):
        team("careless://bucket/campaign")


@pytest.mark.parametrize("url", ["s3://id:hunter2@bucket/pool", "s3://bucket/pool?X-Amz-Signature=hunter2"])
def test_a_url_with_credentials_is_refused_and_never_shown(url, tmp_path):
    outcome = cli("select", "--pool", url, "--strategy", "random", "--out", tmp_path / "b.csv", "--inline", "--json")
    outcome.refused("credentials")
    assert "hunter2" not in outcome.out + outcome.err


def test_many_results_are_stored_and_found_on_s3(bucket):
    cache = Cache(f"{bucket}/work")
    keys = [f"scan-{number}" for number in range(60)]
    with cache.storing() as store:
        for number in range(0, 60, 2):
            store(keys[number], [number])
    files.write(f"{bucket}/work/scan-4", b"torn")
    assert dict(cache.found(keys)) == {number: [number] for number in range(0, 60, 2) if number != 4}
    folders.remove_folder(cache.url)
    assert not folders.listing(cache.url)


def test_a_model_is_stored_on_s3_and_scores_from_there(bucket, data):
    trained = rayal.train(data / "train.txt", data / "validation.txt", f"{bucket}/model", replicas=1, compute=INLINE)
    batches = [rayal.select(data / "pool.parquet", scorer=s, n=9, compute=INLINE) for s in (trained, f"{bucket}/model")]
    assert batches[0].table == batches[1].table


def test_a_broken_link_in_a_folder_is_refused_by_name(tmp_path):
    (tmp_path / "gone.txt").symlink_to(tmp_path / "elsewhere.txt")
    with pytest.raises(InputError, match=r"gone\.txt.*link to a file that is not there"):
        folders.find(str(tmp_path))
