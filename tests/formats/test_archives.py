import io
import random
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import tarred

from rayal.errors import InputError
from rayal.formats.label_files import read_labels
from rayal.formats.reader import ReadOptions
from rayal.formats.tables import xlsx
from rayal.formats.word_lists import read_rules, read_words
from rayal.io import archives
from rayal.io.compression import CODECS

SUFFIXES = [codec.suffixes[0] for codec in CODECS]
LABELS = "น้อง|ชอบ|ขนม\nพี่|ขับ|รถ\n".encode()
TOKENS = [["น้อง", "ชอบ", "ขนม"], ["พี่", "ขับ", "รถ"]]
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0f" * 32 + b"\nsize 99\n"


def unpacked(name, data, streaming=True):
    return {member: stream.read() for member, stream in archives.members(name, io.BytesIO(data), streaming)}


def tokens_in(path, data):
    path.write_bytes(data)
    return [sentence.tokens for sentence in read_labels([str(path)], ReadOptions())]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("named", ["a.txt{}", "a.txt", "a.txt.gz"])
def test_a_codec_is_known_by_its_bytes(tmp_path, suffix, named):
    assert tokens_in(tmp_path / named.format(suffix), archives.packed(suffix, LABELS)) == TOKENS


def test_a_file_that_was_unpacked_on_the_way_is_read(tmp_path):
    assert tokens_in(tmp_path / "a.txt.gz", LABELS) == TOKENS


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst", ".lz4"])
def test_joined_streams_are_all_read(suffix):
    assert unpacked("a", archives.packed(suffix, LABELS) * 3) == {"a": LABELS * 3}


@pytest.mark.parametrize("suffix", ["", *SUFFIXES])
def test_a_tar_gives_its_files(tmp_path, suffix):
    inside = {"./c/a.txt": LABELS, "./c/._a.txt": b"\0", "README": b"x", "c/b.txt.bz2": archives.packed(".bz2", LABELS)}
    assert tokens_in(tmp_path / "corpus.tgz", archives.packed(suffix, tarred(inside))) == TOKENS * 2


def test_files_that_are_read_by_seeking_may_be_in_a_tar(tmp_path):
    table = pa.table({"segmented": LABELS.decode().split()})
    parquet = io.BytesIO()
    pq.write_table(table, parquet)
    inside = {"a.parquet": parquet.getvalue(), "b.xlsx": xlsx.FORMAT.write_table(table)}
    assert tokens_in(tmp_path / "a.tar.zst", archives.packed(".zst", tarred(inside))) == TOKENS * 2


def test_a_zip_needs_no_extension():
    assert unpacked("download", archives.packed("a.txt.zip", LABELS)) == {"download/a.txt": LABELS}


def test_a_word_list_may_be_in_a_tar(tmp_path):
    (tmp_path / "w.tar.bz2").write_bytes(archives.packed(".bz2", tarred({"w.txt": "ขนม\nน้อง\n".encode()})))
    assert read_words([str(tmp_path / "w.tar.bz2")], None) == ["ขนม", "น้อง"]


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".zip"])
@pytest.mark.parametrize("streaming", [False, True])
def test_a_file_that_was_cut_short_is_refused(suffix, streaming):
    data = archives.packed(f"a{suffix}", random.Random(0).randbytes(3000))
    with pytest.raises(InputError, match="cannot be unpacked"):
        unpacked("a", data[:2000], streaming)


@pytest.mark.parametrize("end", [520, 1024, 1100])
def test_a_tar_that_was_cut_short_is_refused(end):
    with pytest.raises(InputError, match="cannot be unpacked"):
        unpacked("a.tar", tarred({"a.txt": LABELS, "b.txt": LABELS})[:end])


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst", ".lz4"])
@pytest.mark.parametrize("streaming", [False, True])
def test_a_bomb_is_refused_before_any_of_it_is_given_out(suffix, streaming):
    bomb = archives.packed(suffix, b"\n" * (1 << 20)) * 2000
    with pytest.raises(InputError, match=r"limit of [\d,]+ MiB"):
        next(archives.members("a.txt", io.BytesIO(bomb), streaming))


def test_a_repetitive_source_under_the_limit_is_streamed():
    members = archives.members("a", io.BytesIO(archives.packed(".zst", bytes(1 << 20)) * 100), True)
    _, stream = next(members)
    assert sum(map(len, iter(lambda: stream.read(1 << 20), b""))) == 100 << 20
    assert not stream.seekable()
    assert not list(members)


def test_the_members_of_an_archive_share_its_limit(monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 1 << 20)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name in "abc":
            archive.writestr(f"{name}.gz", archives.packed(".gz", bytes(1 << 19)))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        unpacked("a.zip", out.getvalue())


def test_packing_over_and_over_is_refused():
    data = LABELS
    for _ in range(6):
        data = archives.packed(".gz", data)
    with pytest.raises(InputError, match="limit of 4 times"):
        unpacked("a", data)


@pytest.mark.parametrize("name", ["a.txt", "a.csv.gz", "a.parquet", "a.xlsx", "a.zip"])
@pytest.mark.parametrize(
    "read",
    [lambda urls: read_labels(urls, ReadOptions()), lambda urls: read_words(urls, None), lambda u: read_rules(u, [])],
)
def test_a_git_lfs_pointer_is_named(tmp_path, name, read):
    (tmp_path / name).write_bytes(POINTER)
    with pytest.raises(InputError, match="git lfs pull"):
        read([str(tmp_path / name)])


def test_an_archive_of_another_kind_is_named():
    with pytest.raises(InputError, match="7-Zip"):
        unpacked("a.txt", b"7z\xbc\xaf\x27\x1c\0\4")


def test_zstd_with_the_longest_window_is_read():
    """The frame is written out by hand: no stated size, a window of 2 GiB, and one raw block that is the last."""
    block_header = (len(LABELS) << 3 | 1).to_bytes(3, "little")
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3]) + block_header + LABELS
    assert unpacked("a", frame) == {"a": LABELS}
