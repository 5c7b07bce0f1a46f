"""A dataset's test and validation text stays out of a pool, and out of its training labels."""

import pytest
from support import cli, tarred, write_pool

from rayal.formats.label_files import read_exclusions

TRAIN, HELD_OUT = "ลุงซ่อมจักรยาน", "ป้าทำแกงส้ม"


@pytest.mark.parametrize(
    "path", ["{}/000_00001", "{}/2025/a", "split={}/a", "{}", "data/{}-00000-of-00001", "lo_{}", "{}-set/a"]
)
@pytest.mark.parametrize("other", ["test", "dev"])
def test_only_the_train_split_is_in_a_pool(tmp_path, path, other):
    write_pool(tmp_path / f"{path.format('train')}.parquet", [TRAIN])
    write_pool(tmp_path / f"{path.format(other)}.parquet", [HELD_OUT, HELD_OUT])
    assert cli("pool", "inspect", tmp_path, "--json").json["rows"] == 1


def test_a_split_folder_s_rows_take_the_dataset_s_name(build):
    rows = build({"lao/train/000_00001.txt": TRAIN, "lao/test/000_00001.txt": HELD_OUT}).rows
    assert rows == {"text": [TRAIN], "domain": ["lao"]}


def test_a_folder_above_all_the_files_is_no_split(build):
    assert build({"test/a.txt": HELD_OUT, "test/train/b.txt": TRAIN}).rows["text"] == [HELD_OUT, TRAIN]


def test_a_name_is_no_split_without_a_train_split(build):
    assert build({"in/dev/a.txt": HELD_OUT, "in/news/a.txt": TRAIN}).rows["text"] == [HELD_OUT, TRAIN]


def test_a_word_in_a_name_is_no_split_without_its_twin(build):
    assert build({"in/blood_test.txt": HELD_OUT, "in/train_times.txt": TRAIN}).rows["text"] == [HELD_OUT, TRAIN]


def test_a_file_that_is_left_out_is_named_once(tmp_path):
    for split in ("train", "test"):
        write_pool(tmp_path / "in" / split / "a.parquet", [TRAIN])
    assert cli("pool", "build", tmp_path / "in", "--out", tmp_path / "out").err.count("test/a.parquet") == 1


def test_an_archive_of_several_splits_is_refused(build):
    archive = tarred({"test/a.txt": HELD_OUT.encode(), "train/a.txt": TRAIN.encode()})
    build({"a.tar": archive}).refused("test/a.txt", "Unpack")


@pytest.fixture
def labels(tmp_path):
    for split, text in {"train": "ลุง|ซ่อม|รถ", "test": "ป้า|ทำ|แกง"}.items():
        (tmp_path / "labels" / split).mkdir(parents=True)
        (tmp_path / "labels" / split / "a.txt").write_text(text, "utf-8")
    return tmp_path / "labels"


def test_labels_of_several_splits_are_refused(labels, tmp_path):
    cli("convert", labels, "--out", tmp_path / "all.txt").refused("splits test and train")


def test_an_archive_of_labels_of_several_splits_is_refused(tmp_path):
    (tmp_path / "a.tar").write_bytes(tarred({"test/a.txt": "ป้า|ทำ".encode(), "train/a.txt": "ลุง|ซ่อม".encode()}))
    cli("convert", tmp_path / "a.tar", "--out", tmp_path / "all.txt").refused("splits test and train", "Unpack")
    assert not (tmp_path / "all.txt").exists()


def test_every_split_can_be_excluded(labels):
    assert {"ลุงซ่อมรถ", "ป้าทำแกง"} <= set(read_exclusions([str(labels)], None).texts)
