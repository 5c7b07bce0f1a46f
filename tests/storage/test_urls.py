"""A URL's host, account and chain reach every name that is made from it."""

import gzip
import zipfile
from typing import ClassVar
from urllib.parse import urlsplit

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from support import INLINE, cli, write_pool

import rayal
from rayal.storage import files, folders


class Hosted(MemoryFileSystem):
    """Like WebHDFS, it takes its host from the URL, and leaves it out of its paths."""

    protocol = "hosted"
    hosts: ClassVar = {}

    def __init__(self, host, **options):
        super().__init__(**options)
        self.store, self.pseudo_dirs = self.hosts.setdefault(host, ({}, [""]))

    @classmethod
    def _get_kwargs_from_urls(cls, url):
        return {"host": urlsplit(url).netloc}

    @classmethod
    def _strip_protocol(cls, url):
        return super()._strip_protocol(urlsplit(url).path)


class Accounted(Hosted):
    """Like Azure's driver, it starts its paths with the container, and leaves out the account."""

    protocol = "accounted"

    @classmethod
    def _strip_protocol(cls, url):
        parts = urlsplit(url)
        return super()._strip_protocol((parts.username or "") + parts.path)


fsspec.register_implementation("hosted", Hosted, clobber=True)
fsspec.register_implementation("accounted", Accounted, clobber=True)
STORES = [
    "hosted://node:9870/data",
    "hosted://data/data",
    "accounted://box@team.example.org/data",
    "simplecache::hosted://cached:9870/data",
    "simplecache::memory://cached/data",
]


def texts_chosen(pool, **options):
    return rayal.select(pool, strategy="random", n=9, compute=INLINE, **options).table["text"].to_pylist()


@pytest.mark.parametrize(
    "url", [*STORES, "webhdfs://127.0.0.1:9870/pool", "hosted://node:9870", "simplecache::file:///a"]
)
def test_a_url_is_its_own_absolute_form(url):
    assert files.absolute(url) == files.absolute(f"{url}/") == url


def test_two_spellings_of_one_object_have_one_absolute_form(bucket):
    assert files.absolute(f"{bucket}/a/".replace("s3:", "s3a:")) == f"{bucket}/a"


@pytest.mark.parametrize("store", STORES)
def test_a_batch_is_selected_from_a_store_and_written_to_it(store, data):
    plain = store.removeprefix("simplecache::")
    files.write(f"{plain}/pool/part.parquet", (data / "pool.parquet").read_bytes())
    assert list(folders.find(f"{store}/pool/*.parquet")) == [f"{store}/pool/part.parquet"]
    assert texts_chosen(f"{store}/pool", out=f"{plain}/out/1.jsonl") == texts_chosen(data / "pool.parquet")
    assert sorted(folders.listing(f"{plain}/out")) == ["1.jsonl", "1.jsonl.manifest.json"]


def test_a_listing_through_a_chain_sees_what_another_client_wrote(bucket):
    other = fsspec.filesystem("s3", skip_instance_cache=True)
    for count in (1, 2):
        other.pipe_file(f"{bucket}/pool/{count}.parquet", b"rows")
        assert len(folders.find(f"simplecache::{bucket}/pool")) == count


@pytest.mark.parametrize("pool", ["zip://pool::pools.zip", "zip://pool/*/*.parquet::pools.zip", "zip://::pools.zip"])
def test_a_campaign_finds_its_pool_in_an_archive_from_any_folder(pool, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pool(tmp_path / "part.parquet", [sentence.text for _, sentence in corpus.pool[:200]])
    with zipfile.ZipFile("pools.zip", "w") as archive:
        archive.write("part.parquet", "pool/domain=news/part.parquet")
        archive.writestr("pool/README.md", "Not a Parquet file.")
    rayal.Campaign.init("campaign", pool=pool, n=5)
    assert set(rayal.select(pool, strategy="random", n=3, compute=INLINE).table["domain"].to_pylist()) == {"news"}
    monkeypatch.chdir("/")
    assert rayal.Campaign(tmp_path / "campaign").round(compute=INLINE)["status"] == "selected"


@pytest.mark.parametrize("inside", ["labels", "labels/a.txt.gz"])
def test_labels_in_an_archive_are_read_by_their_own_names(inside, bucket, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("labels/a.txt.gz", gzip.compress("แมว|นอน\n".encode()))
        archive.writestr("labels/README.md", "Not labels.")
    files.write(f"{bucket}/all.zip", (tmp_path / "all.zip").read_bytes())
    outcome = cli("convert", f"zip://{inside}::{bucket}/all.zip", "--out", tmp_path / "out.txt")
    assert outcome.status == 0, outcome.err
    assert (tmp_path / "out.txt").read_text("utf-8") == "แมว|นอน\n"
